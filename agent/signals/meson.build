agent_sources += files(
  '../arch' / host_machine.cpu_family() / 'call_on_stack.S',
  'actions.c',
  'altstack.c',
  'masks.c',
  'retry.c',
  'tick_signal.c',
)
agent_exports += files('exports')
