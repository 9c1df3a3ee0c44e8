benchmark(
  'allocations',
  executable(
    'allocations',
    'allocations.c',
    c_args: '-fno-builtin',
    dependencies: bench_rounds,
    override_options: ['b_sanitize=none'],
  ),
  env: {'LD_PRELOAD': agent.full_path()},
  depends: agent,
  timeout: 600,
)
