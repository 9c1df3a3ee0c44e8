stats_sources += files(
  'code.c',
  'coverage.c',
  'descriptors.c',
  'events.c',
  'node_memory.c',
  'nodes.c',
  'outside.c',
  'own_rings.c',
  'stacks.c',
  'tables.c',
  'topology.c',
)

if libnuma.found()
  stats_dependencies += libnuma
  stats_args += '-DHAVE_LIBNUMA'
endif
