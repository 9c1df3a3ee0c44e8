# Each folder adds its sources, and a list of the symbols that it exports.
agent_sources = []
agent_exports = []
agent_headers = [hsa_headers]
agent_args = []
agent_includes = [
  include_directories('.', 'include', 'arch' / host_machine.cpu_family()),
  format_includes,
  common_includes,
]

foreach folder : [
  'platform',
  'publish',
  'thread',
  'intercept',
  'unwind',
  'python',
  'signals',
  'sampling',
  'calls',
  'async',
  'gpu',
  'memory',
  'counters',
  'wrappers',
  'lifecycle',
]
  subdir(folder)
endforeach

# Distributions ask for link-time optimisation, which would silently drop the versioned wrappers.
if ' '.join(get_option('c_args')).contains('-flto')
  agent_args += '-fno-lto'
endif

agent_version_script = custom_target(
  'agent.map',
  input: agent_exports,
  output: 'agent.map',
  command: [find_program('../scripts/version-script'), '@INPUT@'],
  capture: true,
)

agent = shared_library(
  'ais-agent',
  agent_sources,
  include_directories: agent_includes,
  # Fortification would turn the wrappers' names into inline functions.
  c_args: [agent_args, '-U_FORTIFY_SOURCE', '-U_FILE_OFFSET_BITS', '-ftls-model=initial-exec'],
  dependencies: [agent_headers, threads, libdl],
  gnu_symbol_visibility: 'hidden',
  link_args: [
    '-Wl,--version-script=' + agent_version_script.full_path(),
    # Lazy binding would run the loader inside signal handlers, on stacks too small for it.
    '-Wl,-z,nodelete,-z,now',
    # Every short process pays for each mapping, symbol lookup and page. The sorting is for BULK.
    '-nostartfiles',
    '-Wl,-z,noseparate-code,-Bsymbolic-functions',
    cc.get_supported_link_arguments('-Wl,--sort-section=name'),
  ],
  link_depends: agent_version_script,
  override_options: ['b_sanitize=none', 'b_lto=false'],
  soversion: 0,
  install: true,
)

objdump = run_command(cc.cmd_array(), '-print-prog-name=objdump', check: true).stdout().strip()
custom_target(
  'no-floats',
  input: agent,
  output: 'no-floats',
  command: [find_program('../scripts/check-no-floats'), objdump, '@INPUT@'],
  capture: true,
  build_by_default: true,
)
