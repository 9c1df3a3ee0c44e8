foreach kind : [
  {
    'needs': threads,
    'sources': [
      'audit_log.c',
      'backoff.c',
      'backpressure.cpp',
      'endl.cpp',
      'event_loop.c',
      'fine_pool.cpp',
      'fork_shards.c',
      'futures.cpp',
      'getline_bytes.c',
      'index_rebuild.c',
      'log_filter.cpp',
      'popen_probe.c',
      'spin_flag.c',
    ],
  },
  {
    'needs': dependency('openmp', language: 'c', required: false),
    'sources': ['fine_omp.c', 'omp_critical.c', 'omp_rows.c'],
  },
  {'needs': dependency('ompi-c', required: false), 'sources': ['mpi_feeder.c', 'mpi_mesh.c']},
]
  foreach source : kind['needs'].found() ? kind['sources'] : []
    executable(
      source.split('.')[0],
      source,
      dependencies: [threads, kind['needs']],
      override_options: ['b_sanitize=none'],
    )
  endforeach
endforeach
