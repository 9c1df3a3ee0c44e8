/*
 * Closing any descriptor of a file drops the process's POSIX locks on it, unless it is an O_PATH
 * one. So the agent must not open a file that the program has locked. To hold a lock the program
 * needs a descriptor, through which the file can be read instead. Safe in a signal handler.
 */
#pragma once

#include <stdbool.h>

#include "platform/compiler.h"

/* False in a new process until it takes one, which spares most the search of their descriptors. */
extern INTERNAL bool record_locks_possible;

static inline void record_locks_expect(void)
{
    __atomic_store_n(&record_locks_possible, true, __ATOMIC_RELAXED);
}

/* A descriptor by which the program may hold a lock on that file, or -1. */
long record_locks_holder(int directory_fd, const char *path);

/* For pread() alone: the descriptor may be the program's. */
long record_locks_open(int directory_fd, const char *path);
void record_locks_close(long fd);
