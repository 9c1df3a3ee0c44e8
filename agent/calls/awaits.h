/*
 * The poll of an asyncio loop belongs to the coroutines that it waits for, which are suspended from
 * before it until after it. Each of these takes any measured poll. Test python_absent first.
 */
#pragma once

#include "calls/call.h"

/* Publishes the coroutines of a poll that has just begun, unless it has lately. */
void awaits_show(const struct io_call *call);

struct loop_wait {
    rprof_ref stack; /* with coroutines in the place of the poll; 0 if there are none */
    bool is_asleep;
    rprof_ref file; /* the socket that is read, or 0 */
};

/* For a poll that has just ended. */
struct loop_wait awaits_explain(const struct io_call *call);
