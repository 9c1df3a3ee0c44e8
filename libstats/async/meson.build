stats_sources += files('decode.c', 'schemas.c')
