stats_sources += files(
  'activities.c',
  'diagnose.c',
  'files.c',
  'folders.c',
  'lookups.c',
  'numa.c',
  'patterns.c',
  'queues.c',
  'sites.c',
  'stragglers.c',
  'stuck.c',
  'survey.c',
)
