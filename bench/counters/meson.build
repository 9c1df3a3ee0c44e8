benchmark(
  'counters',
  executable('increments', 'increments.c', dependencies: [bench_rounds, instrument], override_options: ['b_sanitize=none']),
  env: {'LD_PRELOAD': agent.full_path()},
  depends: agent,
)
