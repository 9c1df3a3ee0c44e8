/*
 * A wait is a call without an operation: timed, published while it is in flight, and sampled by its
 * length. The rules of call.h hold.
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

/* The record of an object, or 0. Asks agent_active() itself. */
rprof_ref wait_object(struct object object);

/* `object` may also be a file, or 0. Asks agent_active() itself. */
void wait_begin(struct io_call *call, enum rprof_time_cause cause, rprof_ref object,
                uintptr_t caller);

/* For a wait that knows only at its end what it was for, as a poll does. */
static inline void wait_was_for(struct io_call *call, enum rprof_time_cause cause, rprof_ref object)
{
    call->interface = (uint8_t)cause;
    call->file = object;
}

void wait_end(struct io_call *call);
