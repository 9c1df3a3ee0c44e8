executable('two-users', 'two-users.c', dependencies: libstats)
