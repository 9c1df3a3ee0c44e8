stats_sources += files(
  'fields.c',
  'group.c',
  'imbalance.c',
  'json.c',
  'json_fields.c',
  'json_report.c',
  'output.c',
  'report.c',
  'scaffold.c',
  'sort.c',
  'utf8.c',
  'view.c',
)
stats_dependencies += dependency('zlib')
