stats_sources += files(
  'cut.c',
  'cut_files.c',
  'cut_memory.c',
  'cut_time.c',
  'input.c',
  'load.c',
  'merge.c',
  'selection.c',
  'shares.c',
  'stretch.c',
  'window.c',
)
