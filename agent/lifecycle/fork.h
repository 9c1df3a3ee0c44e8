/* What follows any call that makes a process with a copy of the memory. Safe in a signal handler.
 */
#pragma once

#include <sys/types.h>

/* Takes the call's result, on both sides, and returns it. attach_before_fork() came first. */
pid_t fork_returned(pid_t child);

/* For vfork.S: prepares the thread, and returns libc's vfork. */
void *vfork_begins(void);
