foreach name : ['computing', 'waiting', 'handlers', 'masks', 'sleeping', 'no_perf', 'paced', 'resources', 'descriptors']
  executable(
    name,
    name + '.c',
    c_args: '-fno-optimize-sibling-calls',
    dependencies: [threads, meson.get_compiler('c').find_library('rt')],
    override_options: ['b_sanitize=none'],
  )
endforeach

executable(
  'stalling',
  'stalling.c',
  c_args: '-fno-optimize-sibling-calls',
  include_directories: agent_includes,
  dependencies: threads,
  override_options: ['b_sanitize=none'],
)

foreach name, sources : {
  'ring': [],
  'interval': [],
  'call_stacks': [],
  'stacks': [files('../../agent/sampling/log.c', '../../agent/sampling/stacks.c', '../../agent/thread/thread.c'), agent_publish_sources, agent_platform_sources],
  'timeline': files('../../agent/sampling/timeline.c'),
}
  test(
    'sampling-' + name,
    executable(
      'test_' + name,
      ['test_@0@.c'.format(name), sources],
      include_directories: agent_includes,
      dependencies: [cmocka, threads, libdl],
    ),
    suite: 'unit',
  )
endforeach
