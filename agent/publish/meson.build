agent_publish_sources = files(
  'append.c',
  'cells.c',
  'chunks.c',
  'extents.c',
  'files.c',
  'footprints.c',
  'gaps.c',
  'index.c',
  'objects.c',
  'overflow.c',
  'room.c',
  'scratch.c',
  'segment.c',
  'share.c',
  'writer.c',
)
agent_sources += agent_publish_sources
