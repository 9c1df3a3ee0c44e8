# The tests build the other programs themselves, with each of several compilers.
open_mpi = dependency('ompi-c', required: false)
if open_mpi.found()
  executable(
    'ranks',
    'ranks.c',
    dependencies: open_mpi,
    override_options: ['b_sanitize=none', 'optimization=2', 'debug=true'],
  )
endif
