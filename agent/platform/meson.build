dwarf_sources = files('dwarf.c')
agent_platform_sources = files('clock.c', 'kernel.c', 'loaded.c', 'memory.c', 'next.c', 'record_locks.c', 'text.c')
agent_platform_sources += files('time_namespace.c')
agent_sources += agent_platform_sources
agent_sources += files('strings.c', 'variables.c')
