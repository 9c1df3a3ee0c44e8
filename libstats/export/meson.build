stats_sources += files(
  'collectors.c',
  'csv.c',
  'diff_json.c',
  'exporter.c',
  'folded.c',
  'json.c',
  'json_fields.c',
  'json_report.c',
  'pprof.c',
  'prometheus.c',
  'save.c',
  'trace.c',
)
