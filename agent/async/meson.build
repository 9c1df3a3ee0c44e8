agent_sources += files(
  'completions.c',
  'events.c',
  'libaio.c',
  'peek.c',
  'posix_aio.c',
  'queue.c',
  'redirect.c',
  'requests.c',
  'shield.c',
  'syscall.c',
  'tally.c',
  'unseen.c',
)
agent_exports += files('exports')

if liburing.found()
  agent_headers += liburing.partial_dependency(compile_args: true, includes: true)
  agent_sources += files(
    'liburing_kernel.c',
    'liburing_queue.c',
    'liburing_setup.c',
    'ring_calls.c',
    'ring_estimate.c',
    'ring_files.c',
    'ring_observe.c',
    'ring_requests.c',
    'rings.c',
  )
  agent_exports += files('liburing_exports')
else
  agent_sources += files('no_uring.c')
endif
