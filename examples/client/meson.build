executable('follow', 'follow.c', dependencies: libstats)
