stats_sources += files(
  'fields.c',
  'group.c',
  'imbalance.c',
  'input.c',
  'json.c',
  'json_fields.c',
  'json_report.c',
  'load.c',
  'output.c',
  'report.c',
  'save.c',
  'scaffold.c',
  'sort.c',
  'utf8.c',
  'view.c',
)
stats_dependencies += dependency('zlib')
