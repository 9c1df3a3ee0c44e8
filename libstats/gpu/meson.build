stats_sources += files(
  'claims.c',
  'decode.c',
  'schemas.c',
  'setting.c',
  'storage.c',
  'timeline.c',
)
