stats_sources += files('claims.c', 'decode.c', 'schemas.c', 'storage.c', 'timeline.c')
