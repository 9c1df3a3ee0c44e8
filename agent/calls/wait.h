/*
 * A wait is a call without an operation: timed, published while it is in flight, and sampled by its
 * length. The rules of call.h hold. One inside another measured call is left to that call.
 *
 *     struct io_call call;
 *
 *     wait_begin(&call, RPROF_TIME_SLEEP, 0, CALLER);
 *     result = NEXT(name)(...);
 *     wait_end(&call);
 */
#pragma once

#include "calls/call.h"
#include "publish/objects.h"
#include "sampling/holders.h"

/* The record of an object, or 0. Asks agent_active() itself. */
rprof_ref wait_object(struct object object);

/*
 * `object` may also be a file, or 0. Asks agent_active() itself. Nearly every short process that
 * has a child waits for it, so a young process takes no stack for that.
 */
void wait_begin(struct io_call *call, enum rprof_time_cause cause, rprof_ref object,
                uintptr_t caller);

/* For a wait that knows only at its end what it was for, as a poll does. */
static inline void wait_was_for(struct io_call *call, enum rprof_time_cause cause, rprof_ref object)
{
    call->interface = (uint8_t)cause;
    call->file = object;
}

void wait_end(struct io_call *call);

/* A wait that outlasts the frame that began it. Its place there tells which calls are inside it. */
struct saved_wait {
    struct io_call call;
    uintptr_t place;
};

static inline void wait_save(struct saved_wait *saved, const struct io_call *call)
{
    *saved = (struct saved_wait){*call, (uintptr_t)call};
}

void wait_end_saved(const struct saved_wait *saved);

/* What follows is for waits between threads, and begins one in steps. */

/* Asks agent_active() itself. If false, the wait is not measured: skip to its end. */
bool wait_admit(struct io_call *call, uintptr_t caller);

/* Sets call->stack, which is quick where the thread has waited before. */
void wait_take_stack(struct io_call *call);

/* The record of a lock or the like. `sort` is a literal. */
rprof_ref wait_object_at(const char *sort, const void *address, unsigned holder_offset);

void wait_start(struct io_call *call, enum rprof_time_cause cause, rprof_ref object);

/* All of these steps, for something that has an address and no holder. */
void wait_begin_at(struct io_call *call, enum rprof_time_cause cause, const char *sort,
                   const void *address, uintptr_t caller);

/* The end of a wait that may have won a lock, which nothing slow must keep from the others. */
void wait_end_holding(struct io_call *call, const void *lock);

/* For a wait that takes several calls: each but the last is paused, and each but the first resumed.
 */
uint64_t wait_pause(struct io_call *call);
void wait_resume(struct io_call *call, uint64_t start_ns);
