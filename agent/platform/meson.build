agent_sources += files('scaffold.c')
agent_exports += files('exports')
