benchmark('command', find_program('latency.py'), args: command, depends: agent, timeout: 300)
