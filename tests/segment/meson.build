executable('hot_writers', 'hot_writers.c', dependencies: threads)
executable('snapshot_checker', 'snapshot_checker.c', dependencies: libstats_internals)

publish_test = executable(
  'publish_test',
  ['publish_test.c', agent_platform_sources, agent_publish_sources],
  include_directories: agent_includes,
  dependencies: [cmocka, threads],
)
reader_test = executable('reader_test', 'reader_test.c', dependencies: [cmocka, libstats_internals])
test('publish', publish_test, suite: 'unit')
test('reader', reader_test, suite: 'unit', timeout: 120)
