executable('handoff', 'handoff.c', dependencies: threads, override_options: ['b_sanitize=none'])

test(
  'verdict-walk',
  executable('test_walk', 'test_walk.c', 'script.c', dependencies: [libstats_internals, cmocka]),
  suite: 'unit',
)
