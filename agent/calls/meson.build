agent_sources += files(
  'call.c',
  'claim.c',
  'descriptors.c',
  'facts.c',
  'inherit.c',
  'lane.c',
  'paths.c',
  'readable.c',
  'table.c',
  'transfer.c',
)
if host_machine.cpu_family() == 'x86_64'
  agent_sources += files('../arch/x86_64/returning.S')
endif
