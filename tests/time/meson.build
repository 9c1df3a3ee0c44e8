slow_sync = shared_library('slow_sync', 'slow_sync.c', override_options: ['b_sanitize=none'])
executable(
  'acts',
  'acts.c',
  c_args: '-fno-optimize-sibling-calls',
  link_with: slow_sync,
  dependencies: [instrument, threads],
  override_options: ['b_sanitize=none'],
)

test(
  'time-log',
  executable(
    'test_log',
    'test_log.c',
    files('../../agent/sampling/log.c', '../../agent/sampling/stacks.c', '../../agent/thread/thread.c'),
    agent_publish_sources,
    agent_platform_sources,
    include_directories: agent_includes,
    dependencies: [cmocka, threads, libdl],
  ),
  suite: 'unit',
)
test(
  'time-budget',
  executable('test_budget', 'test_budget.c', dependencies: [libstats_internals, cmocka]),
  suite: 'unit',
)
