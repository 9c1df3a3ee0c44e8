agent_sources += files(
  'call.c',
  'claim.c',
  'descriptors.c',
  'facts.c',
  'inherit.c',
  'lane.c',
  'paths.c',
  'raw.c',
  'readable.c',
  'stdio_hook.c',
  'table.c',
  'transfer.c',
  'wrappers/close.c',
  'wrappers/copy.c',
  'wrappers/directory.c',
  'wrappers/jump.c',
  'wrappers/made.c',
  'wrappers/map.c',
  'wrappers/names.c',
  'wrappers/open.c',
  'wrappers/read.c',
  'wrappers/seek_sync.c',
  'wrappers/socket.c',
  'wrappers/stat.c',
  'wrappers/stream.c',
  'wrappers/temporary.c',
  'wrappers/walk.c',
  'wrappers/write.c',
)
if host_machine.cpu_family() == 'x86_64'
  agent_sources += files('../arch/x86_64/returning.S')
endif
agent_exports += files('exports')
