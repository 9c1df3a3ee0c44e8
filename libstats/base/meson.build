stats_sources += files(
  'array.c',
  'buffer.c',
  'clocks.c',
  'failure.c',
  'index.c',
  'output.c',
  'pool.c',
  'printable.c',
  'sized.c',
  'utf8.c',
  'words.c',
)
stats_dependencies += dependency('zlib')
stats_dependencies += libdl
