# These tests build their programs themselves, with each of several compilers.
