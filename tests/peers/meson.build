foreach name : ['waiter', 'misuse', 'vforker']
  executable(
    name,
    name + '.c',
    # The bad pointers are meant.
    c_args: cc.get_supported_arguments('-Wno-stringop-overflow', '-Wno-stringop-overread', '-Wno-nonnull', '-Wno-array-bounds'),
    dependencies: threads,
    override_options: ['b_sanitize=none', 'debug=true'],
  )
endforeach
