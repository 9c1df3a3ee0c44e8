/*
 * Sampling a thread through perf_event_open. The kernel copies its registers and the top of its
 * stack, so the process gets no signal.
 */
#pragma once

#include "outside/subject.h"

enum {
    /* About 4 ms, in a golden ratio to the round periods that a loop may keep. */
    PERF_INTERVAL_NS = 3809017,
    /* How long a buffer takes to fill, at the least. */
    PERF_BUFFER_NS = 14 * PERF_INTERVAL_NS,
};

/* What a process's events have in common. Starts zeroed. */
struct perf_events {
    int error; /* why a thread is not sampled, or 0 */
    bool allowed;
    bool user_mode_only;
    unsigned count;
    uint64_t lost;
};

/* Starts zeroed. */
struct perf_event {
    void *pages;
    size_t buffer_bytes;
    bool was_tried;
};

struct perf_sample {
    struct position at;
    bool in_system_call;
    uint64_t first_argument;
    const void *stack;
    size_t stack_bytes;
};

void perf_event_start(struct perf_events *events, struct perf_event *event, int pid, int tid);
void perf_event_stop(struct perf_events *events, struct perf_event *event);

/* Visits the new samples, and adds to `code` what the thread has mapped. */
void perf_event_drain(struct perf_events *events, const struct perf_event *event,
                      struct code_map *code,
                      void (*visit)(const struct perf_sample *sample, void *context),
                      void *context);
