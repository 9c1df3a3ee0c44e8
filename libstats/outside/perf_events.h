/*
 * Sampling a process through perf_event_open, with an event for each thread. The kernel writes the
 * samples, so the process gets no signal. Starts zeroed, but for `pid`.
 */
#pragma once

#include "outside/stacks.h"

enum {
    EVENTS_MOST_THREADS = 512,
};

struct thread_event {
    int tid;
    int fd;
    void *pages;
};

struct perf_events {
    int pid;
    int error;    /* why a thread is not sampled, or 0 */
    bool allowed; /* some thread has been sampled */
    bool user_mode_only;
    uint64_t lost;
    unsigned count;
    struct thread_event threads[EVENTS_MOST_THREADS];
};

/* Reads the new samples, and starts on the new threads. */
void perf_events_poll(struct perf_events *events, struct stacks *stacks);
void perf_events_close(struct perf_events *events);
