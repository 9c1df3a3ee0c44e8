stats_sources += files('maps.c', 'proc.c', 'sandbox.c', 'topology.c')

if libnuma.found()
  stats_dependencies += libnuma
  stats_args += '-DHAVE_LIBNUMA'
endif
