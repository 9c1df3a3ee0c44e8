python_sources = files(
  'code.c',
  'frames.c',
  'interpreter.c',
  'layouts.c',
  'lines.c',
  'locks.c',
  'peek.c',
)
agent_sources += python_sources
