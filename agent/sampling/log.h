/* The log of samples, and the slowest calls. Safe in a signal handler; the writer is held. */
#pragma once

#include "rprof/log.h"
#include "sampling/stacks.h"

enum {
    SLOW_CALLS_OF_A_SORT = 8,
};

/* What each writer keeps. */
struct log_state {
    uint64_t rulers[RPROF_SAMPLE_KINDS]; /* how far its samples of each kind reach */
    struct rprof_slow_call *slowest[RPROF_SLOW_SORTS][SLOW_CALLS_OF_A_SORT];
};

void log_process_starts(bool forked);

/* For the next sample and slow call, so that they need no system call. */
void log_reserve_room(struct writer *writer);

/* Of a sample that has been added to `record`. */
void log_sample(struct log_state *state, const struct sample *sample, rprof_ref record);

/* Keeps a call or a wait that has a length, if it is among its thread's slowest. */
void log_slow_call(struct writer *writer, struct log_state *state, const struct sample *call);
