test(
  'gpu-parts',
  executable(
    'test_parts',
    'test_parts.c',
    '../../agent/gpu/busy.c',
    '../../agent/gpu/map.c',
    include_directories: agent_includes,
    dependencies: cmocka,
  ),
  suite: 'unit',
)

amdgpu = dependency('libdrm_amdgpu', required: false)
clang = find_program('clang', required: false)
if not (hsa_runtime.found() and amdgpu.found() and clang.found())
  subdir_done()
elif not find_program('ld.lld', required: false).found()
  subdir_done()
endif

# These are loaded beside the agent, which no sanitizer may be.
plain = ['b_sanitize=none']

custom_target(
  input: 'kernels.cl',
  output: 'kernels.hsaco',
  command: [
    [clang, '-g', '-O1', '-target', 'amdgcn-amd-amdhsa', '-mcpu=gfx90a', '-nogpulib'],
    ['@INPUT@', '-o', '@OUTPUT@'],
  ],
  build_by_default: true,
)

shared_module(
  'pretend_driver',
  'driver/builtins.c',
  'driver/files.c',
  'driver/processor.c',
  'driver/requests.c',
  'driver/traps.c',
  include_directories: include_directories('driver'),
  dependencies: [amdgpu.partial_dependency(compile_args: true, includes: true), threads, libdl],
  override_options: plain,
)

storage_libraries = []
foreach name, parts : {
  'hipfile': [['stand_ins/direct_storage.c'], []],
  'cufile': [['stand_ins/direct_storage.c', 'stand_ins/cuda_driver.c'], ['-DCUDA']],
}
  storage_libraries += shared_library(
    name,
    parts[0],
    c_args: parts[1],
    dependencies: threads,
    soversion: 0,
    override_options: plain,
  )
endforeach

foreach name, parts : {
  'other_tool': ['other_tool', []],
  'preloaded_tool': ['other_tool', ['-DPRELOADED']],
  'profiler_sdk': ['profiler_sdk', []],
  'described_queues': ['described_queues', []],
  'stochastic': ['stochastic', []],
  'odd_runtime': ['odd_runtime', []],
  'plugin': ['plugin', []],
}
  shared_module(
    name,
    'stand_ins' / parts[0] + '.c',
    c_args: parts[1],
    dependencies: libdl,
    override_options: plain,
  )
endforeach

executable(
  'work',
  'workload/dispatch.c',
  'workload/main.c',
  'workload/memory.c',
  'workload/runtime.c',
  'workload/storage.c',
  link_with: storage_libraries,
  dependencies: [hsa_runtime, threads, libdl],
  override_options: plain,
)

executable('user', 'user.c', dependencies: libstats)
