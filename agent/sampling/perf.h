/* Signals from a perf event, for what a timer cannot do. Safe in a signal handler. */
#pragma once

#include <stdbool.h>

#include "rprof/sampling.h"

struct perf_event {
    long mapping;      /* 0 if there is no event */
    int signal;        /* stays set when the event stops, since one may be pending */
    uint32_t bytes;    /* of the mapping */
    uint64_t period;   /* in the configuration's unit */
    uint64_t since_ns; /* on the thread's CPU clock */
};

enum perf_need {
    PERF_ASKED_FOR,
    PERF_IF_HARMLESS,
};

void perf_process_starts(void);

/*
 * Sends `signal` to the calling thread about once in each interval that it runs in user mode: one
 * raised in the kernel would interrupt system calls. Returns 0 or a negative errno,
 * which is -EBUSY if a later try may work.
 */
long perf_start(struct perf_event *event, struct rprof_configuration configuration, int signal,
                enum perf_need need);

/* The same after every so many major faults in user mode, if that is harmless. */
long perf_start_faults(struct perf_event *event, uint32_t period, int signal);

/* The address of its latest fault, or 0 if its ring is still at `head`, which starts at 0. */
uintptr_t perf_new_address(const struct perf_event *event, uint64_t *head);

void perf_stop(struct perf_event *event);
