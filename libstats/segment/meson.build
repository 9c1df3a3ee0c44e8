stats_sources += files(
  'cells.c',
  'command_line.c',
  'decode.c',
  'files.c',
  'guard.c',
  'mounts.c',
  'process.c',
  'records.c',
  'segment.c',
  'snapshot.c',
  'threads.c',
  'trail.c',
)
