/* Futexes through syscall(), as Rust and C++ make them. */
#pragma once

#include "async/syscall.h"

/* Makes a call of SYS_futex as libc's syscall() does, and measures it if it can block. */
long futex_syscall(const struct system_call *call);
