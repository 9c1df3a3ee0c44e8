agent_sources += files('gauges.c', 'names.c', 'phases.c', 'sums.c')
agent_exports += files('exports')

instrument = declare_dependency(include_directories: include_directories('../include'))
install_headers('../include/ais-stats/instrument.h', subdir: 'ais-stats')
