stats_sources += files(
  'file_locks.c',
  'maps.c',
  'proc.c',
  'sandbox.c',
  'sockets.c',
  'tasks.c',
  'topology.c',
)

if libnuma.found()
  stats_dependencies += libnuma
  stats_args += '-DHAVE_LIBNUMA'
endif
