foreach name, program : {
  'sampling': executable(
    'slowdown',
    'slowdown.c',
    dependencies: bench_rounds,
    override_options: ['b_sanitize=none'],
  ),
  'sampling-python': find_program('python_slowdown.py'),
}
  benchmark(name, program, env: {'LD_PRELOAD': agent.full_path()}, depends: agent, timeout: 600)
endforeach

benchmark(
  'exit-to-report',
  find_program('to_report.py'),
  args: meson.project_build_root(),
  depends: agent,
  timeout: 600,
)

benchmark('full-log', find_program('full_log.py'), args: command, depends: agent, timeout: 300)
