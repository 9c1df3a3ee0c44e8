# The walker with a segment of its own, and without the rest of the agent.
walker_alone = declare_dependency(
  link_with: static_library(
    'walker-alone',
    [unwind_sources, python_sources, agent_publish_sources, agent_platform_sources, 'alone.c', '../../agent/thread/descriptor_loan.c'],
    include_directories: agent_includes,
    c_args: [python_args, '-U_FORTIFY_SOURCE', '-U_FILE_OFFSET_BITS', '-ftls-model=initial-exec'],
    override_options: ['b_sanitize=none'],
  ),
  include_directories: [agent_includes, include_directories('.')],
  dependencies: threads,
)

test(
  'stacks-cfi',
  executable(
    'test_cfi',
    ['test_cfi.c', unwind_parser_sources],
    include_directories: agent_includes,
    dependencies: cmocka,
  ),
  suite: 'unit',
)
test(
  'stacks-walk',
  executable('test_walk', 'test_walk.c', dependencies: [cmocka, walker_alone]),
  suite: 'unit',
)
test(
  'stacks-peek',
  executable(
    'test_peek',
    ['test_peek.c', '../../agent/python/peek.c'],
    include_directories: agent_includes,
    dependencies: cmocka,
  ),
  suite: 'unit',
)
test(
  'stacks-names',
  executable('test_names', 'test_names.c', dependencies: [cmocka, libstats_internals]),
  suite: 'unit',
)

test(
  'stacks-cpython',
  executable('test_cpython', 'test_cpython.c', dependencies: [cmocka, libstats_internals]),
  suite: 'unit',
)

executable('resolver', 'resolver.c', dependencies: libstats_internals)

workload = ['b_sanitize=none', 'optimization=2', 'debug=true']
foreach name : ['shapes', 'plugins', 'named', 'embedder']
  executable(
    name,
    name + '.c',
    c_args: '-fomit-frame-pointer',
    dependencies: [threads, libdl],
    override_options: workload,
  )
endforeach
executable('throwing', 'throwing.cpp', dependencies: [threads, libdl], override_options: workload)

# The two of a pair differ in nothing but one function's name.
foreach name : ['alpha', 'gamma']
  foreach build_id : ['sha1', 'none']
    shared_module(
      name + '-' + build_id,
      'plugin.c',
      name_prefix: '',
      c_args: '-DHOT=' + name + '_spin',
      link_args: '-Wl,--build-id=' + build_id,
      override_options: workload,
    )
  endforeach
endforeach
