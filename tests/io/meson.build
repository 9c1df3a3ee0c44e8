plain_build = ['b_sanitize=none']

foreach name : ['busy', 'descriptors', 'interruptions', 'many', 'racing', 'refuse', 'results', 'rotation']
  executable(
    name,
    name + '.c',
    include_directories: agent_includes,
    # The bad pointers are meant.
    c_args: cc.get_supported_arguments('-Wno-stringop-overflow', '-Wno-stringop-overread', '-Wno-nonnull', '-Wno-restrict'),
    dependencies: threads,
    override_options: plain_build,
  )
endforeach

foreach name, flags : {
  'spellings': ['-U_FORTIFY_SOURCE', '-U_FILE_OFFSET_BITS'],
  'spellings-large': ['-U_FORTIFY_SOURCE'],
  'spellings-fortified': ['-O2', '-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2', '-U_FILE_OFFSET_BITS'],
  'spellings-fortified-large': ['-O2', '-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2'],
}
  executable(name, 'spellings.c', c_args: flags, override_options: plain_build)
endforeach

executable('streams', 'streams.cpp', override_options: plain_build)
shared_library('rival', 'rival.c', override_options: plain_build)
