/* The calls that start, replace, confine and end processes, when they come through syscall(). */
#pragma once

#include <stdbool.h>

/* False if the caller is to make the call itself; else `result` and errno are as libc sets them. */
bool lifecycle_syscall(long number, const long arguments[6], long *result);
