arch = '../arch' / host_machine.cpu_family()
redirect_arch_sources = files(arch / 'redirected.S', arch / 'sites.c')
if host_machine.cpu_family() == 'x86_64'
  redirect_arch_sources += files(arch / 'instruction.c')
endif

agent_sources += redirect_arch_sources
agent_sources += files(
  'completions.c',
  'events.c',
  'functions.c',
  'libaio.c',
  'patch.c',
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
