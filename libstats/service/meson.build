stats_sources += files(
  'buffer.c',
  'configuration.c',
  'context.c',
  'cursor.c',
  'frames.c',
  'gpu_claims.c',
  'gpu_setting.c',
  'locks.c',
  'service.c',
  'unsized.c',
  'worker.c',
)
