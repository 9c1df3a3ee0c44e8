executable('loader', 'loader.c')
