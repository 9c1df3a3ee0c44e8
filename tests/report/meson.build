executable('habits', 'habits.c', dependencies: [threads, cc.find_library('aio')])

words_test = executable('words_test', 'words_test.c', dependencies: [cmocka, libstats_internals])
test('words', words_test, suite: 'unit')
