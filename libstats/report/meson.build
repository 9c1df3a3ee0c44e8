stats_sources += files('diff.c', 'hipfile.c', 'report.c')
