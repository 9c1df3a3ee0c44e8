/* What follows any call that makes a process with a copy of the memory. Safe in a signal handler.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Takes the call's result, on both sides, and returns it. attach_before_fork() came first. */
pid_t fork_returned(pid_t child);

/* For vfork.S, which gets this in two registers. */
struct vfork_plan {
    void *next;              /* libc's vfork */
    uintptr_t *frame_record; /* room for two words, or NULL if the parent's wait is not measured */
};

struct vfork_plan vfork_begins(uintptr_t caller);

/* In the parent, if there was a frame record. Returns `child`. */
pid_t vfork_returned(pid_t child);
