agent_sources += files(
  'attach.c',
  'children.c',
  'collectors.c',
  'exit.c',
  'handoff.c',
  'identity.c',
  'image.c',
  'ownership.c',
  'settings.c',
  'threads.c',
  'usage.c',
)
agent_exports += files('exports')
