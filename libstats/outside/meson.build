stats_sources += files(
  'code_map.c',
  'descriptors.c',
  'node_memory.c',
  'outside.c',
  'own_rings.c',
  'perf_events.c',
  'stacks.c',
)
