peers_work = executable('work', 'work.c', dependencies: threads)
benchmark(
  'peers',
  find_program('peers.py'),
  args: meson.project_build_root(),
  depends: [agent, command, peers_work],
  timeout: 3600,
)
benchmark('heap', find_program('heap.py'), args: meson.project_build_root(), depends: agent, timeout: 1800)
benchmark('outside', find_program('outside.py'), args: command, timeout: 900)
