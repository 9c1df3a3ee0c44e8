agent_sources += files('scaffold.c')
