add_languages('cpp', native: false)

# End-to-end tests are pytest files, which find the build through AIS_BUILD.
pytest = find_program('../scripts/pytest')
test_env = {'AIS_BUILD': meson.project_build_root()}

foreach folder : [
  'segment',
  'io',
  'lifecycle',
  'peers',
  'sampling',
  'stacks',
  'locks',
  'libraries',
  'command',
  'formats',
  'async',
  'gpu',
  'report',
  'causes',
  'verdict',
  'outside',
  'live',
  'html',
  'counters',
  'python',
  'time',
  'memory',
  'abi',
  'install',
  'proof',
]
  subdir(folder)
  test(
    folder,
    pytest,
    args: [
      '--junitxml=' + meson.project_build_root() / 'results' / folder + '.xml',
      meson.current_source_dir() / folder,
    ],
    env: test_env,
    suite: 'end-to-end',
    timeout: 1800,
    # The longest start first, so that none is left to run alone at the end.
    priority: folder in ['install', 'proof'] ? 1 : 0,
  )
endforeach
