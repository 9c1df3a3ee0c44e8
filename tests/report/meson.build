executable('habits', 'habits.c', dependencies: [threads, cc.find_library('aio')])

test_words = executable('test_words', 'test_words.c', dependencies: [cmocka, libstats_internals])
test('report-words', test_words, suite: 'unit')
