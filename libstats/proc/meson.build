stats_sources += files(
  'cpu_limits.c',
  'file_locks.c',
  'maps.c',
  'proc.c',
  'sandbox.c',
  'sockets.c',
  'tasks.c',
  'topology.c',
)
