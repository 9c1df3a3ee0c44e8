datadir = get_option('datadir')

fill = executable(
  'fill',
  'fill.c',
  '../ais-stats/option_table.c',
  include_directories: [include_directories('../ais-stats'), stats_public_includes],
  c_args: '-Wno-missing-field-initializers',
  override_options: ['b_sanitize=none'],
  native: true,
)

foreach name, folder : {
  'ais-stats.1': get_option('mandir') / 'man1',
  'ais-stats.bash': datadir / 'bash-completion/completions',
  '_ais-stats': datadir / 'zsh/site-functions',
  'ais-stats.fish': datadir / 'fish/vendor_completions.d',
}
  custom_target(
    input: name + '.in',
    output: name,
    command: fill,
    feed: true,
    capture: true,
    install: true,
    install_dir: folder,
  )
endforeach

install_man('libais-stats.3', 'ais-agent.7')
install_subdir('../docs', install_dir: datadir / 'doc/ais-stats', strip_directory: true)
install_data('../LICENSE', install_dir: datadir / 'doc/ais-stats')
