heap_args = cc.get_supported_arguments(
  '-fno-builtin',
  '-fno-optimize-sibling-calls',
  '-Wno-unused-result',
)
heap_options = ['b_sanitize=none']
foreach name : ['heap_amounts', 'heap_guest']
  executable(
    name,
    name + '.c',
    c_args: heap_args,
    link_args: '-Wl,-z,now',
    dependencies: [threads, libdl],
    override_options: heap_options,
  )
endforeach
executable(
  'heap_new',
  'heap_new.cpp',
  cpp_args: heap_args + '-fsized-deallocation',
  override_options: heap_options + 'cpp_std=c++17',
)
foreach name : ['heap_forwarder', 'heap_early']
  shared_library(
    name,
    name + '.c',
    c_args: '-fno-builtin',
    link_args: '-Wl,-z,now',
    dependencies: libdl,
    override_options: heap_options,
  )
endforeach

executable('grower', 'grower.c', c_args: heap_args, override_options: heap_options)
if cc.has_link_argument('-static')
  executable('grower-static', 'grower.c', link_args: '-static', override_options: heap_options)
endif

foreach name : ['growth', 'limits']
  test(
    'memory-' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: [libstats_internals, cmocka]),
    suite: 'unit',
  )
endforeach
