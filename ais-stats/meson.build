command_sources = files(
  'agent.c',
  'attach.c',
  'complain.c',
  'display.c',
  'follow.c',
  'help.c',
  'inventory.c',
  'launch.c',
  'main.c',
  'option_table.c',
  'options.c',
  'outputs.c',
  'program.c',
  'read.c',
  'sampler.c',
  'signals.c',
  'values.c',
)
command_dependencies = [libstats]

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
