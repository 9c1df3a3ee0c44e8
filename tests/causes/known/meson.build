pretend_cuda = shared_library(
  'pretend_cuda',
  'pretend_cuda.c',
  override_options: ['b_sanitize=none', 'debug=false'],
)

foreach kind : [
  {
    'needs': threads,
    'sources': [
      'backoff.c',
      'barrier_turns.c',
      'cold_mapping.c',
      'even_threads.c',
      'file_lock.c',
      'flushed_lines.cpp',
      'futures.cpp',
      'hot_loop.c',
      'large_reads.c',
      'mutex_compute.c',
      'mutex_sleep.c',
      'named_pipe.c',
      'one_cpu.c',
      'poll_timeout.c',
      'relay.c',
      'rwlock_peer.c',
      'slow_consumer.c',
      'slow_producer.c',
      'small_reads.c',
      'step.c',
      'syncs.c',
      'task_pool.cpp',
      'timer_signal.c',
      'two_servers.c',
      'uneven_threads.c',
    ],
  },
  {'needs': declare_dependency(link_with: pretend_cuda), 'sources': ['device_wait.c']},
  {
    'needs': dependency('openmp', language: 'c', required: false),
    'sources': ['omp_critical.c', 'omp_even.c', 'omp_serial.c', 'omp_uneven.c'],
  },
  {
    'needs': dependency('ompi-c', required: false),
    'sources': ['mpi_even.c', 'mpi_late_root.c', 'mpi_receive.c', 'mpi_slow_rank.c'],
  },
]
  foreach source : kind['needs'].found() ? kind['sources'] : []
    executable(
      source.split('.')[0],
      source,
      c_args: '-fno-optimize-sibling-calls',
      cpp_args: '-fno-optimize-sibling-calls',
      dependencies: [threads, kind['needs']],
      override_options: ['b_sanitize=none'],
    )
  endforeach
endforeach
