agent_sources += files(
  'awaits.c',
  'call.c',
  'claim.c',
  'descriptors.c',
  'epoll_sets.c',
  'facts.c',
  'inherit.c',
  'lane.c',
  'paths.c',
  'peers.c',
  'polls.c',
  'readable.c',
  'table.c',
  'transfer.c',
  'wait.c',
  'wakers.c',
)
if host_machine.cpu_family() == 'x86_64'
  agent_sources += files('../arch/x86_64/returning.S')
endif
