benchmark(
  'profiles',
  executable('profiles', 'profiles.c', dependencies: libstats_internals),
  timeout: 600,
)
