stats_sources += files('schemas.c', 'scaffold.c')
