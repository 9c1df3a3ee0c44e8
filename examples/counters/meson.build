executable('word-lengths', 'word-lengths.c', dependencies: instrument, override_options: ['b_sanitize=none'])
