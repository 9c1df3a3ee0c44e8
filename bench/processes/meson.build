# What any preloaded library costs, however little it does.
empty_preload = shared_library('empty', 'empty.c', override_options: ['b_sanitize=none'])

benchmark(
  'processes',
  find_program('processes.py'),
  args: [meson.project_build_root(), empty_preload],
  depends: agent,
  timeout: 600,
)
