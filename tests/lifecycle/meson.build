unsanitized = ['b_sanitize=none']
libutil = cc.find_library('util', required: false)

foreach name : ['spawner', 'family', 'guest', 'confine', 'sandboxes', 'hello', 'pidfd_spawner']
  executable(
    name,
    name + '.c',
    include_directories: agent_includes,
    dependencies: [threads, libdl, libm, libutil],
    build_rpath: '$ORIGIN',
    override_options: unsanitized,
  )
endforeach

shared_library('greedy_malloc', 'greedy_malloc.c', c_args: '-fno-builtin', override_options: unsanitized)
early = shared_library('early', 'early.c', override_options: unsanitized)
executable(
  'hello-early',
  'hello.c',
  link_args: ['-Wl,--no-as-needed', early.full_path()],
  link_depends: early,
  build_rpath: '$ORIGIN',
  override_options: unsanitized,
)
