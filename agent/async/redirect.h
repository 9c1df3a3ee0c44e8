/*
 * Redirecting the system call instructions with which a program drives io_uring by itself, so that
 * they pass through the agent like calls of syscall(). All of this keeps errno.
 *
 * AIS_STATS_DEEP says how far to go:
 *   unset  only the code around a first call of syscall(io_uring_setup), and only instructions that
 *          no thread can have reached, because there was no ring to enter;
 *   1      every object, before the program starts or as it is loaded;
 *   0      no code is ever changed.
 */
#pragma once

#include <stdint.h>

void redirect_process_starts(void);

/* The code at `caller` has just set up a ring. Needs agent_active(). */
void redirect_around(uintptr_t caller);

/* Libraries may have been loaded. Costs one load unless AIS_STATS_DEEP is 1. */
void redirect_new_objects(void);
