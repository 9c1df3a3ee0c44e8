# Workloads run under the agent, which no sanitizer may precede.
unsanitized = ['b_sanitize=none']
# Functions that are alike keep their own names.
unmerged = cc.get_supported_arguments('-fno-ipa-icf', '-fno-ipa-cp', '-fno-ipa-sra')

executable('bypass', 'bypass.c', include_directories: agent_includes, override_options: unsanitized)
executable(
  'sequential_reader',
  'sequential_reader.c',
  dependencies: threads,
  override_options: unsanitized,
)
shared_library('timed_sync', 'timed_sync.c', override_options: unsanitized)
executable(
  'restless',
  'restless.c',
  c_args: unmerged,
  dependencies: threads,
  override_options: unsanitized,
)
executable('journal', 'journal.c', c_args: unmerged, override_options: unsanitized)
executable(
  'journal_inline',
  'journal.c',
  c_args: [unmerged, '-DINLINE_CALLS'],
  include_directories: agent_includes,
  override_options: unsanitized,
)
if cc.has_link_argument('-static')
  executable(
    'journal_static',
    'journal.c',
    c_args: unmerged,
    link_args: '-static',
    override_options: unsanitized,
  )
  executable(
    'sequential_reader_static',
    'sequential_reader.c',
    dependencies: threads,
    link_args: '-static',
    override_options: unsanitized,
  )
endif

test(
  'outside-cgroup_quota',
  executable('test_cgroup_quota', 'test_cgroup_quota.c', dependencies: [libstats_internals, cmocka]),
  suite: 'unit',
)
