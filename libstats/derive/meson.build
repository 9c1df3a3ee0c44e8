stats_sources += files('input.c', 'load.c', 'merge.c', 'window.c')
