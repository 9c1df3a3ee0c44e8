#pragma once

#include <sys/types.h>

#include "calls/wait.h"

/* wait_begin() for a child, or for any if `child` is no pid. `options` are those of waitpid(). */
void child_wait_begin(struct io_call *call, pid_t child, int options, uintptr_t caller);

/* wait_end() for that. `child` is the one that it turned out to be for, if it is a pid. */
void child_wait_end(struct io_call *call, pid_t child);
