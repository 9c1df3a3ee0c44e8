stats_sources += files('guard.c', 'records.c', 'segment.c', 'snapshot.c')
