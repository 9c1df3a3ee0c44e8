project(
  'ais-stats',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: [
    'c_std=gnu11',
    'cpp_std=c++17',
    'buildtype=debugoptimized',
    'warning_level=2',
    'pkgconfig.relocatable=true',
  ],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DAIS_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    '-Wundef',
    '-Wformat-security',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)

threads = dependency('threads')
libdl = cc.find_library('dl', required: false)
libm = cc.find_library('m')
subdir('dependencies')
if host_machine.cpu_family() == 'aarch64'
  # Older HSA headers work this out on x86 alone.
  add_project_arguments('-DLITTLEENDIAN_CPU', language: 'c')
endif

format_includes = include_directories('include_internal')

subdir('common')
subdir('agent')
if has_reader
  subdir('libstats')
  subdir('ais-stats')
  subdir('manual')
  subdir('python')
  subdir('monitoring')
  subdir('examples')
  if cmocka.found()
    subdir('tests')
    subdir('bench')
  endif
endif
