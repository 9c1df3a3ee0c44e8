agent_sources += files('lookup.c', 'target.c', '../arch' / host_machine.cpu_family() / 'lookup.S')
agent_exports += files('exports')
