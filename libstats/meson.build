# Each folder adds its sources and the libraries that it needs.
stats_sources = []
stats_dependencies = [threads, libm]
stats_args = []
stats_public_includes = include_directories('include')
stats_includes = [include_directories('.'), stats_public_includes, format_includes, common_includes]

# From the lowest layer to the highest.
foreach folder : [
  'base',
  'proc',
  'profile',
  'segment',
  'symbols',
  'decode',
  'outside',
  'analysis',
  'derive',
  'target',
  'service',
  'view',
  'export',
  'text',
  'html',
  'report',
]
  subdir(folder)
endforeach

stats_objects = static_library(
  'ais-stats-objects',
  stats_sources,
  include_directories: stats_includes,
  c_args: stats_args,
  dependencies: stats_dependencies,
  gnu_symbol_visibility: 'hidden',
)

stats_library = shared_library(
  'ais-stats',
  link_whole: stats_objects,
  dependencies: stats_dependencies,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'libais-stats.map',
  link_depends: 'libais-stats.map',
  soversion: 0,
  version: meson.project_version(),
  install: true,
)

# What a client sees, and what a unit test sees.
libstats = declare_dependency(link_with: stats_library, include_directories: stats_public_includes)
libstats_internals = declare_dependency(
  link_whole: stats_objects,
  include_directories: stats_includes,
  compile_args: stats_args,
  dependencies: stats_dependencies,
)

install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)
# hipFile's own client includes it as "include_internal/hipfile-stats.h".
foreach folder : ['', 'ais-stats/hipfile/include_internal']
  install_headers('../include_internal/hipfile-stats.h', subdir: folder)
endforeach
import('pkgconfig').generate(
  name: 'ais-stats',
  description: 'Read the I/O, CPU and GPU statistics that the ais-stats agent publishes',
  libraries: ['-L${libdir}', '-lais-stats'],
  subdirs: ['.', 'ais-stats/hipfile'],
  variables: {'agent': '${libdir}/libais-agent.so.0'},
)
