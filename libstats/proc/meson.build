stats_sources += files(
  'file_locks.c',
  'maps.c',
  'proc.c',
  'sandbox.c',
  'sockets.c',
  'tasks.c',
  'topology.c',
)
