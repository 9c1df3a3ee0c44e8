agent_sources += files(
  'budget.c',
  'device.c',
  'events.c',
  'perf.c',
  'places.c',
  'sampler.c',
  'stacks.c',
  'ticks.c',
  'timeline.c',
  'usage.c',
  'waits.c',
)
