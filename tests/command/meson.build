unsanitized = ['b_sanitize=none']

executable('actor', 'actor.c', override_options: unsanitized)
if cc.has_link_argument('-static')
  executable('actor-static', 'actor.c', link_args: '-static', override_options: unsanitized)
endif
executable('without-pidfd', 'without_pidfd.c', override_options: unsanitized)

test(
  'command-values',
  executable(
    'test_values',
    'test_values.c',
    '../../ais-stats/values.c',
    include_directories: ['../../ais-stats', format_includes],
    dependencies: cmocka,
  ),
  suite: 'unit',
)
test(
  'command-presence',
  executable('test_presence', 'test_presence.c', dependencies: [libstats_internals, cmocka]),
  suite: 'unit',
)

executable('hipfile-launcher', 'hipfile_launcher.c', include_directories: '../..', dependencies: libstats)
executable('hipfile-client', 'hipfile_client.c', include_directories: format_includes, dependencies: libstats)
executable(
  'hipfile-client-cpp',
  import('fs').copyfile('hipfile_client.c', 'hipfile_client.cpp'),
  include_directories: format_includes,
  dependencies: libstats,
)

foreach name, flags : {
  'hangs': ['-g', '-O2'],
  'hangs-framed': ['-g', '-O1', '-fno-omit-frame-pointer'],
}
  executable(
    name,
    'hangs.c',
    c_args: flags,
    dependencies: threads,
    override_options: ['b_sanitize=none'],
  )
endforeach
