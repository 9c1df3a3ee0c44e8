agent_sources += files('waits.c')
