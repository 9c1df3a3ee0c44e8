agent_sources += files('thread.c')
