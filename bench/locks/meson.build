benchmark(
  'locks',
  executable(
    'locks',
    'locks.c',
    dependencies: [bench_rounds, threads],
    override_options: ['b_sanitize=none'],
  ),
  env: {'LD_PRELOAD': agent.full_path()},
  depends: agent,
  timeout: 600,
)
