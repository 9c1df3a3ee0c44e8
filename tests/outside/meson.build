# Workloads run under the agent, which no sanitizer may precede.
unsanitized = ['b_sanitize=none']

executable('bypass', 'bypass.c', include_directories: agent_includes, override_options: unsanitized)
executable(
  'sequential_reader',
  'sequential_reader.c',
  dependencies: threads,
  override_options: unsanitized,
)
executable('crowd', 'crowd.c', dependencies: threads, override_options: unsanitized)
shared_library('timed_sync', 'timed_sync.c', override_options: unsanitized)
executable(
  'restless',
  'restless.c',
  dependencies: threads,
  override_options: unsanitized,
)
executable('journal', 'journal.c', override_options: unsanitized)
executable(
  'journal_inline',
  'journal.c',
  c_args: '-DINLINE_CALLS',
  include_directories: agent_includes,
  override_options: unsanitized,
)
if cc.has_link_argument('-static')
  executable(
    'journal_static',
    'journal.c',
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
