executable('hot_writers', 'hot_writers.c', dependencies: threads)
executable('snapshot_checker', 'snapshot_checker.c', dependencies: libstats_internals)

test_publish = executable(
  'test_publish',
  ['test_publish.c', agent_platform_sources, agent_publish_sources],
  include_directories: agent_includes,
  dependencies: [cmocka, threads],
)
test_reader = executable('test_reader', 'test_reader.c', dependencies: [cmocka, libstats_internals])
test('segment-publish', test_publish, suite: 'unit')
test('segment-reader', test_reader, suite: 'unit', timeout: 120)
