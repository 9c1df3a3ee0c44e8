stats_sources += files(
  'access.c',
  'binaries.c',
  'binary.c',
  'debug_file.c',
  'demangle.c',
  'download.c',
  'elf_file.c',
  'embedded.c',
  'go_table.c',
  'impersonate.c',
  'imports.c',
  'line_table.c',
  'mapped.c',
  'naming.c',
  'outline.c',
  'perf_map.c',
  'resolve.c',
  'source.c',
  'symbols.c',
)
stats_dependencies += [libdw, libelf, liblzma, zlib, libdl]

if libiberty.found()
  stats_dependencies += libiberty
  stats_args += '-DHAVE_LIBIBERTY'
endif
