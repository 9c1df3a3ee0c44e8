/* From a link of the interpreter's chain to a published frame. Safe in a signal handler. */
#pragma once

#include "cpython/library.h"
#include "python/interpreter.h"
#include "python/python.h"
#include "unwind/memo.h"

enum {
    MOST_CHAINS = 4, /* interpreters that one thread has entered, one from the other */
};

/* One writer's means of reading the interpreter. */
struct python_reader {
    struct writer *writer;
    const struct interpreter *interpreter;
    struct memo *memo;
    struct cpython_memory memory;
    uintptr_t listed_state;
    /* The thread's states in other interpreters, as of its last walk. */
    unsigned other_state_count;
    uintptr_t other_states[MOST_CHAINS - 1];
    struct cpython_reader cpython;
    struct cpython_awaits awaits;
    struct awaited awaited;
};

/* For the latest link with code. False if it is not to be shown, or the segment has no room. */
bool code_frame(struct python_reader *reader, const struct cpython_link *link, struct frame *frame);

/* Of a published stack's innermost frame; NULL unless that is Python's. */
const struct rprof_origin *script_function(rprof_ref stack);
enum cpython_role function_role(const struct rprof_origin *function);
