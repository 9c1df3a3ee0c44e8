bench_rounds = declare_dependency(sources: files('rounds.c'), include_directories: '.', dependencies: libdl)

benchmark(
  'io',
  executable(
    'calls',
    'calls.c',
    include_directories: agent_includes,
    dependencies: [bench_rounds, threads],
    override_options: ['b_sanitize=none'],
  ),
  env: {'LD_PRELOAD': agent.full_path()},
  depends: agent,
  timeout: 600,
)
