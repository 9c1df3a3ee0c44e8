random_profile = files('random_profile.c', 'report_text.c')

foreach name : ['builder', 'seal', 'window', 'merge', 'properties', 'output', 'out_of_memory']
  wrapped = name == 'out_of_memory' ? ['malloc', 'calloc', 'realloc', 'reallocarray'] : []
  link_args = []
  foreach function : wrapped
    link_args += '-Wl,--wrap=' + function
  endforeach
  test(
    'formats-' + name,
    executable(
      'test_' + name,
      'test_@0@.c'.format(name),
      random_profile,
      dependencies: [libstats_internals, cmocka],
      link_args: link_args,
    ),
    suite: 'unit',
    timeout: 300,
  )
endforeach
