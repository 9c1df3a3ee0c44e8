stats_sources += files(
  'buffer.c',
  'call_stack.c',
  'configuration.c',
  'context.c',
  'cursor.c',
  'decode.c',
  'frames.c',
  'locks.c',
  'service.c',
  'timeline.c',
  'worker.c',
)
