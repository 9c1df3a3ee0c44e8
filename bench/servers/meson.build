benchmark('servers', find_program('redis.py'), args: meson.project_build_root(), depends: agent, timeout: 600)
