# Finds the libraries. Whatever is wanted and missing is named in one error, with its option.
absent = dependency('', required: false)
found = {}

# By pkg-config name: the option that wants it, and its package on Debian and on Red Hat.
catalogue = {
  'libdw': ['reader', 'libdw-dev', 'elfutils-devel'],
  'libelf': ['reader', 'libelf-dev', 'elfutils-libelf-devel'],
  'liblzma': ['reader', 'liblzma-dev', 'xz-devel'],
  'zlib': ['reader', 'zlib1g-dev', 'zlib-devel'],
  'hsa-runtime64': ['hsa', 'libhsa-runtime-dev', 'hsa-rocr-devel'],
  'liburing': ['liburing', 'liburing-dev', 'liburing-devel'],
  'ncursesw': ['ncurses', 'libncurses-dev', 'ncurses-devel'],
  'libevent': ['libevent', 'libevent-dev', 'libevent-devel'],
  'libiberty': ['libiberty', 'libiberty-dev', 'binutils-devel'],
  'cmocka': ['tests', 'libcmocka-dev', 'libcmocka-devel'],
}
agent_options = ['hsa', 'liburing']

hsa_headers = declare_dependency()
hsa_folders = []
rocm = get_option('rocm')
if get_option('hsa').allowed() and import('fs').is_file(rocm / 'include/hsa/hsa.h')
  hsa_headers = declare_dependency(compile_args: '-isystem' + rocm / 'include')
  hsa_folders = rocm / 'lib'
endif

missing = []
switches = []
foreach name, entry : catalogue
  option = entry[0]
  wanted = get_option(option).allowed() and (option in agent_options or get_option('reader').allowed())

  # Two of them have no pkg-config file on most systems.
  if not wanted
    library = absent
  elif name == 'hsa-runtime64'
    library = absent
    if cc.has_header('hsa/hsa.h', dependencies: hsa_headers)
      library = cc.find_library(name, dirs: hsa_folders, required: false)
    endif
  elif name == 'libiberty'
    library = cc.find_library('iberty', has_headers: 'libiberty/demangle.h', static: true, required: false)
  else
    library = dependency(name, method: 'pkg-config', required: false)
  endif
  found += {name: library}

  if wanted and get_option(option).enabled() and not library.found()
    missing += '  @0@ (Debian: @1@; Red Hat: @2@)'.format(name, entry[1], entry[2])
    switch = '-D@0@=disabled'.format(option)
    if switch not in switches
      switches += switch
    endif
  endif
endforeach

if missing.length() > 0
  error(
    '\n'.join(
      'These libraries or their headers are missing:',
      missing,
      'Install them (docs/install.md has a way without root), or do without by adding',
      '  ' + ' '.join(switches),
      '-Dreader=disabled' in switches ? 'which builds the agent alone, with no command.' : [],
    ),
  )
endif

libdw = found['libdw']
libelf = found['libelf']
liblzma = found['liblzma']
zlib = found['zlib']
liburing = found['liburing']
ncurses = found['ncursesw']
libevent = found['libevent']
libiberty = found['libiberty']
cmocka = found['cmocka']
hsa_runtime = found['hsa-runtime64']
if hsa_runtime.found()
  hsa_runtime = declare_dependency(dependencies: [hsa_runtime, hsa_headers])
endif
has_reader = libdw.found() and libelf.found() and liblzma.found() and zlib.found()

summary(
  {
    'The command and libais-stats': has_reader,
    'AMD GPUs': hsa_runtime.found(),
    'io_uring': liburing.found(),
    'The screen of --watch': ncurses.found(),
    '--serve': libevent.found(),
    'C++ and Rust names': libiberty.found(),
    'Tests': cmocka.found(),
  },
  bool_yn: true,
)
