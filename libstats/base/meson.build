stats_sources += files(
  'buffer.c',
  'failure.c',
  'index.c',
  'output.c',
  'pool.c',
  'sized.c',
  'utf8.c',
  'words.c',
)
stats_dependencies += dependency('zlib')
