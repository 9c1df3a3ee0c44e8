/* I/O that a program does through libc's syscall(). Safe in a signal handler. */
#pragma once

#include <stdint.h>

/*
 * Makes any system call through `next`, libc's syscall(), and measures it as its wrapper would if
 * it is one that the I/O probes know, mmap, munmap and close included.
 */
long io_syscall(long (*next)(long number, ...), long number, const long arguments[6],
                uintptr_t caller);
