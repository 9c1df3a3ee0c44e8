cpu = host_machine.cpu_family()
patcher_sources = files('functions.c', 'patch.c', cpu / 'redirected.S', cpu / 'sites.c')
if cpu == 'x86_64'
  patcher_sources += files('x86_64/instruction.c')
endif
agent_sources += [patcher_sources, files('binding.c', 'rebind.c', 'weak_references.c')]
agent_exports += files('exports')
