python_sources = files(
  'code.c',
  'frames.c',
  'interpreter.c',
  'locks.c',
  'peek.c',
  'symbols.c',
) + cpython_sources
python_args = '-DCPYTHON_MEMORY="python/peek.h"'
agent_args += python_args
agent_sources += python_sources
