command_sources = files(
  'agent.c',
  'attach.c',
  'complain.c',
  'follow.c',
  'help.c',
  'inventory.c',
  'launch.c',
  'live/capture.c',
  'live/frame.c',
  'live/live.c',
  'live/panes.c',
  'live/screen.c',
  'live/ticker.c',
  'main.c',
  'option_table.c',
  'options.c',
  'outputs.c',
  'program.c',
  'read.c',
  'sampler.c',
  'serve/books.c',
  'serve/ledger.c',
  'serve/serve.c',
  'signals.c',
  'values.c',
)
command_dependencies = [libstats, dependency('ncursesw'), dependency('libevent')]

command = executable(
  'ais-stats',
  command_sources,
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
