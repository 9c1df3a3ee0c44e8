benchmark(
  'stacks',
  executable(
    'walks',
    'walks.c',
    dependencies: [walker_alone, bench_rounds],
    override_options: ['b_sanitize=none'],
    link_with: shared_library('nest', 'nest.c', override_options: ['b_sanitize=none']),
  ),
)
