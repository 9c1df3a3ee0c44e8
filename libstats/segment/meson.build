stats_sources += files('scaffold.c')
