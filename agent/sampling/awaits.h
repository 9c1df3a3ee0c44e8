/*
 * The wait of an asyncio loop belongs to the coroutines that it waits for. They are suspended from
 * before its poll until after it. Safe in a signal handler. Test python_absent first.
 */
#pragma once

#include "publish/writer.h"

/* If `stack` is that of a loop's poll, the same with coroutines in the place of the poll. */
rprof_ref awaits_stack(struct writer *writer, rprof_ref stack, uint64_t waited_ns);

/* Publishes that for the wait which has just begun, unless it has lately. No writer is held. */
void awaits_show(rprof_ref stack, uint64_t now_ns);

struct loop_wait {
    rprof_ref stack; /* 0 if nothing is known */
    bool is_asleep;
    int socket; /* or -1 */
};

/* For a poll that has just ended. Short ones are left to their samples. No writer is held. */
struct loop_wait awaits_explain(rprof_ref stack, uint64_t start_ns);
