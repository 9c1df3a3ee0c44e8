stats_sources += files(
  'call_tree.c',
  'changes.c',
  'fields.c',
  'group.c',
  'imbalance.c',
  'outcome.c',
  'series.c',
  'sort.c',
  'stack_size.c',
  'timeline.c',
  'tracks.c',
  'view.c',
)
