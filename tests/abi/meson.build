# The tests build it again with other headers.
executable(
  'client',
  'client.c',
  include_directories: '../../agent/include',
  dependencies: libstats,
  build_by_default: false,
)

test_sized = executable('test_sized', 'test_sized.c', dependencies: [cmocka, libstats_internals])
test('abi-sized', test_sized, suite: 'unit')
