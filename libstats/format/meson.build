stats_sources += files(
  'group.c',
  'output.c',
  'report.c',
  'scaffold.c',
  'sort.c',
  'utf8.c',
  'view.c',
)
stats_dependencies += dependency('zlib')
