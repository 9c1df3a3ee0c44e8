executable('loader', 'loader.c', dependencies: threads)
