/* Sampling I/O calls by the time that they take. Safe in a signal handler. */
#pragma once

#include "lifecycle/agent.h"

/* The thread has just published a call in its slot. No writer is held. */
ALWAYS_INLINE void waits_call_begins(uint64_t now_ns)
{
    (void)now_ns;
}

/* The thread waited `time_ns` in a call that has just ended. No writer is held. */
ALWAYS_INLINE void waits_call_ended(enum rprof_op op, rprof_ref file, uint64_t time_ns,
                                    uint64_t now_ns)
{
    (void)op, (void)file, (void)time_ns, (void)now_ns;
}
