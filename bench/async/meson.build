if liburing.found() and libaio.found()
  benchmark(
    'async',
    executable(
      'requests',
      'requests.c',
      dependencies: [bench_rounds, liburing, libaio],
      override_options: ['b_sanitize=none'],
    ),
    env: {'LD_PRELOAD': agent.full_path()},
    depends: agent,
    timeout: 600,
  )
endif
