/* Sampling I/O calls by the time that they take. Safe in a signal handler. */
#pragma once

#include "thread/thread.h"

struct waits {
    int64_t countdown_ns;               /* of time in calls, until the next sample */
    uint64_t stack_due_ns[RPROF_KINDS]; /* when a call on such a file may next take its stack */
    uint32_t stride_ns;                 /* what the countdown started from */
    uint32_t unweighed_ns;              /* the strides that are in no sample yet */
    uint64_t weighed_ns;                /* and those that are */
};

extern INTERNAL __thread struct waits this_waits;

void waits_thread_starts(void);
void waits_thread_ends(void);
uint64_t waits_take_stack(enum rprof_kind kind, uint64_t now_ns);
void waits_take_sample(enum rprof_op op, rprof_ref file, uint64_t time_ns, uint64_t now_ns);

/*
 * The thread has just published a call in its slot, with call_stack 0. No writer is held. Returns
 * the instant from which to time the call, which is later than `now_ns` if the stack was taken.
 */
ALWAYS_INLINE uint64_t waits_call_begins(enum rprof_kind kind, uint64_t now_ns)
{
    return unlikely(now_ns >= this_waits.stack_due_ns[kind]) ? waits_take_stack(kind, now_ns)
                                                             : now_ns;
}

/* The thread waited `time_ns` in a call that has just ended. No writer is held. */
ALWAYS_INLINE void waits_call_ended(enum rprof_op op, rprof_ref file, uint64_t time_ns,
                                    uint64_t now_ns)
{
    this_waits.countdown_ns -= (int64_t)time_ns;
    if (unlikely(this_waits.countdown_ns < 0))
        waits_take_sample(op, file, time_ns, now_ns);
}
