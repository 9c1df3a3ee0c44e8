/*
 * The stacks on which a thread has waited or done I/O before. Knowing one again takes a comparison
 * for each frame and no system call, so that every wait can have its whole stack, even while the
 * program holds a lock. Safe in a signal handler; the writer is held.
 */
#pragma once

#include "publish/writer.h"

/* Where a thread stands. Its return addresses tell apart the stacks that agree in this. */
struct standpoint {
    uintptr_t depth; /* of something on the stack, inside the wrapper */
    uint64_t key;    /* of the wrapper's caller, and of all interpreted frames */
};

struct standpoint standpoint_here(struct writer *writer, const void *local, uintptr_t caller);

/* 0 if it is not known. */
rprof_ref known_stack_find(struct writer *writer, struct standpoint standpoint);

/* Walks the stack, as unwind_from() does, and interns it. */
rprof_ref known_stack_learn(struct writer *writer, struct standpoint standpoint,
                            const uint64_t registers[4]);

/* The same for the calling stack. It works on the agent's own, as a coroutine may have no room. */
rprof_ref known_stack_learn_here(struct writer *writer, struct standpoint standpoint);
