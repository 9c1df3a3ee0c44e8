/* Sampling I/O calls and other waits by the time that they take. Safe in a signal handler. */
#pragma once

#include "sampling/stacks.h"
#include "thread/thread.h"

enum {
    /* The first walk costs more than the agent's start, and most processes are over by now. */
    INFANCY_NS = 20 * 1000 * 1000,
    STACK_PAUSE_NS = 1000 * 1000,
};

struct draw {
    int64_t countdown_ns;  /* of time in calls, until the next sample */
    uint32_t stride_ns;    /* what the countdown started from */
    uint32_t unweighed_ns; /* the strides that are in no sample yet */
    uint64_t weighed_ns;   /* and those that are */
};

struct waits {
    struct draw io;
    uint64_t called_ns;                 /* in all the calls and waits that have ended */
    uint64_t stack_due_ns[RPROF_KINDS]; /* when such a call may next take its stack */
    struct draw other;
    uint64_t abandoned_ns; /* when a wait last was */
    uint64_t yields;
};

extern INTERNAL __thread struct waits this_waits;

void waits_thread_starts(void);
void waits_thread_ends(void);
bool waits_process_is_young(void);

/* Adds a wait's weight to the writer's time for its cause. */
void waits_add_time(struct writer *writer, const struct sample *wait);

/* No writer is held in any of these. */

/* The stack of a wait that is about to begin, or 0. `local` is one of the wrapper's variables. */
rprof_ref waits_find_stack(const void *local, uintptr_t caller);

/* Counts a wait, whose time is its weight, and may sample it: here, if it has no stack. */
void waits_wait_ended(struct sample wait);

/* The same with no walk and, but for a table that has to grow, no system call. */
void waits_lock_won(const struct sample *wait, uintptr_t lock);
/* Makes the room that this needs. */
void waits_reserve_room(void);

/* Counts the wait in flight, if there is one, which the thread has left without returning. */
void waits_wait_abandoned(void);

/* Shortens the wait in flight by the time that a signal handler has computed inside it. */
void waits_leave_out(uint64_t time_ns, uint64_t now_ns);

uint64_t waits_take_stack(enum rprof_kind kind, uint64_t now_ns);
void waits_take_sample(enum rprof_op op, rprof_ref file, uint64_t time_ns, uint64_t now_ns);

/*
 * After a call that got no stack, the next one waits for a pause in the calls. While they follow
 * each other closely, few could have one, and the call that hangs would seldom be among those.
 */
ALWAYS_INLINE void waits_put_off_stack(uint64_t *due_ns, uint64_t now_ns)
{
    if (*due_ns < now_ns + STACK_PAUSE_NS)
        *due_ns = now_ns + STACK_PAUSE_NS;
}

/*
 * The thread has just published a call in its slot, with call_stack 0. No writer is held. Returns
 * the instant from which to time the call, which is later than `now_ns` if the stack was taken.
 */
ALWAYS_INLINE uint64_t waits_call_begins(enum rprof_kind kind, uint64_t now_ns)
{
    if (unlikely(now_ns >= this_waits.stack_due_ns[kind]))
        return waits_take_stack(kind, now_ns);
    waits_put_off_stack(&this_waits.stack_due_ns[kind], now_ns);
    return now_ns;
}

/* The thread waited `time_ns` in a call that has just ended. No writer is held. */
ALWAYS_INLINE void waits_call_ended(enum rprof_op op, rprof_ref file, uint64_t time_ns,
                                    uint64_t now_ns)
{
    this_waits.called_ns += time_ns;
    this_waits.io.countdown_ns -= (int64_t)time_ns;
    if (unlikely(this_waits.io.countdown_ns < 0))
        waits_take_sample(op, file, time_ns, now_ns);
}
