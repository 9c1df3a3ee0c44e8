agent_sources += files(
  '../arch' / host_machine.cpu_family() / 'call_on_stack.S',
  'actions.c',
  'altstack.c',
  'device.c',
  'events.c',
  'hidden.c',
  'masks.c',
  'perf.c',
  'places.c',
  'sampler.c',
  'stacks.c',
  'suspend.c',
  'ticks.c',
  'timeline.c',
  'waits.c',
)
agent_exports += files('exports')
