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
  'wait.c',
)
