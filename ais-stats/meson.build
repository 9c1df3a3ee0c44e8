command_sources = files(
  'agent.c',
  'attach.c',
  'complain.c',
  'cut.c',
  'follow.c',
  'gate/figures.c',
  'gate/gate.c',
  'gate/rule.c',
  'help.c',
  'inventory.c',
  'launch.c',
  'live/capture.c',
  'live/live.c',
  'live/panes.c',
  'live/ticker.c',
  'main.c',
  'option_table.c',
  'options.c',
  'outputs.c',
  'perf_warmup.c',
  'program.c',
  'read.c',
  'sampler.c',
  'signals.c',
  'values.c',
  'witness.c',
)
command_dependencies = [libstats, libdl, threads, ncurses, libevent]

if ncurses.found()
  command_sources += files('live/frame.c', 'live/screen.c')
else
  command_sources += files('live/no_screen.c')
endif

if libevent.found()
  command_sources += files('serve/serve.c')
else
  command_sources += files('serve/no_server.c')
endif

command = executable(
  'ais-stats',
  command_sources,
  include_directories: format_includes,
  dependencies: command_dependencies,
  # So that an installed tree can be moved.
  install_rpath: '$ORIGIN' / run_command(
    find_program('realpath'),
    '--canonicalize-missing',
    '--no-symlinks',
    '--relative-to=' + get_option('prefix') / get_option('bindir'),
    get_option('prefix') / get_option('libdir'),
    check: true,
  ).stdout().strip(),
  install: true,
)
