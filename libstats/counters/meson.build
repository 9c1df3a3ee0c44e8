stats_sources += files('decode.c', 'tables.c')
