# The agent and libstats each compile these, over their own way of reading memory.
common_includes = include_directories('.')
cpython_sources = files(
  'cpython/awaits.c',
  'cpython/debug_offsets.c',
  'cpython/frames.c',
  'cpython/identify.c',
  'cpython/layout.c',
  'cpython/library.c',
  'cpython/lines.c',
  'cpython/objects.c',
  'cpython/threads.c',
)
