workload = {'dependencies': threads, 'override_options': ['b_sanitize=none']}

executable('crowd', 'crowd.c', kwargs: workload)
executable('stubs', 'stubs.c', dependencies: libdl, override_options: ['b_sanitize=none'])
executable('victim', 'victim.c', kwargs: workload)
executable('watched', 'watched.c', kwargs: workload)
executable('killer', 'killer.c', include_directories: format_includes, dependencies: libstats)

if liburing.found()
  executable(
    'specimen',
    'specimen.c',
    include_directories: agent_includes,
    c_args: ['-fno-optimize-sibling-calls', '-fdebug-prefix-map=' + meson.project_build_root() + '=.'],
    dependencies: [threads, liburing],
    override_options: ['b_sanitize=none', 'debug=true'],
  )
endif

# Any build compiles the fuzzers, and the one that test_fuzzing.py makes with clang links them.
fuzzing = '-fsanitize=fuzzer-no-link' in get_option('c_args')
reports = [files('fuzz/reports.c'), libstats_internals]
foreach name, parts : {
  'segment': reports,
  'profile': reports,
  'lines': [
    files('../../libstats/base/buffer.c', '../../libstats/base/utf8.c', '../../libstats/symbols/line_table.c'),
    libstats_internals.partial_dependency(includes: true),
  ],
  'unwind': [
    [unwind_parser_sources, files('../../agent/unwind/table.c')],
    declare_dependency(include_directories: agent_includes),
  ],
}
  build_target(
    'fuzz-' + name,
    ['fuzz' / name + '.c', parts[0]],
    target_type: fuzzing ? 'executable' : 'static_library',
    dependencies: fuzzing ? parts[1] : parts[1].partial_dependency(includes: true),
    link_args: fuzzing ? ['-fsanitize=fuzzer', '-Wl,--wrap=symbolizer_new,--wrap=symbolizer_free'] : [],
  )
endforeach
