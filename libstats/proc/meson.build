stats_sources += files(
  'cpu_limits.c',
  'file_locks.c',
  'maps.c',
  'memory_limits.c',
  'proc.c',
  'resident.c',
  'sandbox.c',
  'sockets.c',
  'tasks.c',
  'topology.c',
)
