#pragma once

#include <sys/types.h>

#include "calls/wait.h"

/* wait_begin() for a child, or for any if `child` is no pid. `options` are those of waitpid(). */
void child_wait_begin(struct io_call *call, pid_t child, int options, uintptr_t caller);

/* wait_begin() for a call that suspends the parent until its child's exec. */
void child_start_wait_begin(struct io_call *call, uintptr_t caller);
