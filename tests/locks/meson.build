foreach name : ['blocking', 'holding', 'semantics']
  executable(
    name,
    name + '.c',
    c_args: '-fno-optimize-sibling-calls',
    dependencies: threads,
    override_options: ['b_sanitize=none'],
  )
endforeach

executable(
  'standard',
  'standard.cpp',
  dependencies: threads,
  override_options: ['b_sanitize=none', 'cpp_std=c++20'],
)
