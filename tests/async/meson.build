test(
  'async-requests',
  executable(
    'test_requests',
    'test_requests.c',
    '../../agent/async/requests.c',
    include_directories: agent_includes,
    dependencies: cmocka,
  ),
  suite: 'unit',
)

test(
  'async-sites',
  executable(
    'test_sites',
    'test_sites.c',
    '../../agent/platform/kernel.c',
    dwarf_sources,
    patcher_sources,
    include_directories: agent_includes,
    dependencies: cmocka,
  ),
  suite: 'unit',
)

# Workloads run under the agent, which no sanitizer may precede.
workload = {'override_options': ['b_sanitize=none']}
libaio = cc.find_library('aio', has_headers: 'libaio.h', required: false)
librt = cc.find_library('rt')

executable('refuse', 'refuse.c', kwargs: workload)
if libaio.found()
  executable('aio_modes', 'aio_modes.c', dependencies: [libaio, librt], kwargs: workload)
endif
if host_machine.cpu_family() == 'x86_64'
  executable(
    'lengths',
    'lengths.c',
    '../../agent/intercept/x86_64/instruction.c',
    include_directories: agent_includes,
  )
endif

if liburing.found() and liburing.version().version_compare('>= 2.3')
  foreach name : ['uring_modes', 'uring_corners']
    executable(name, name + '.c', dependencies: [liburing, threads], kwargs: workload)
  endforeach
  executable('uring_raw', 'uring_raw.c', kwargs: workload)
  shared_module('plugin', 'plugin.c', dependencies: liburing, kwargs: workload)
  executable(
    'lookups',
    'lookups.c',
    link_with: shared_library('namesake', 'namesake.c', dependencies: libdl, kwargs: workload),
    dependencies: libdl,
    kwargs: workload,
  )

  static_liburing = cc.find_library('uring', static: true, required: false)
  if static_liburing.found()
    foreach name : ['uring_modes', 'uring_corners']
      executable(
        name + '_static',
        name + '.c',
        dependencies: [static_liburing, threads],
        kwargs: workload,
      )
    endforeach
  endif
endif
