stats_sources += files('schemas.c')
