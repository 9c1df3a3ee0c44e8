/*
 * Dividing the time of a process's threads among causes and stacks, by looks from outside.
 *
 * The scheduler counts each thread's time on a CPU and in the run queue, so the rest is known to be
 * time in waits. Looks only say where it was: two that find a thread blocked share all of that time
 * between them. A reader that is late, or that runs only when the thread does not, thus
 * gets the sums right all the same.
 */
#pragma once

#include <time.h>

#include "outside/call_sites.h"
#include "outside/ledger.h"
#include "outside/perf_events.h"
#include "outside/wrappers.h"

struct wall_clock {
    struct subject subject;
    struct watched_thread *threads; /* as the subject's tasks */
    struct ledger ledger;
    struct call_sites sites;
    struct perf_events events;
    clockid_t cpu_clock;
    uint64_t born_ns;      /* on CLOCK_MONOTONIC; 0 if its earlier life is not to be counted */
    uint64_t looked_ns;    /* on the same; 0 before the first look */
    uint64_t epoch_ns;     /* what to add to that clock for the time of day */
    uint64_t other_cpu_ns; /* the process's CPU time that is no living thread's */
    uint64_t sighted_ns;   /* when a look last found a new wait */
    unsigned absences;     /* long times between two looks, in which a thread had several waits */
    unsigned doubts;       /* signs of waits that bypass the agent, too brief to be seen */
    unsigned refusals;     /* threads that could not be read */

    /* Set these before each look at a process that has the agent. */
    struct wrappers wrappers;
    bool bypasses_agent; /* it starts threads and makes its calls by itself */
};

/* NULL if memory ran out. */
struct wall_clock *wall_clock_new(int pid, struct symbolizer *symbolizer, uint64_t born_ns);
void wall_clock_free(struct wall_clock *clock);

/* Call it every few milliseconds, at random. */
void wall_clock_look(struct wall_clock *clock);

/* Takes what the kernel has sampled. Call it at least once in PERF_BUFFER_NS. */
void wall_clock_drain(struct wall_clock *clock);

/* As ledger_describe(), and with the gaps. */
void wall_clock_describe(struct wall_clock *clock, struct ais_profile *profile, ais_id process,
                         bool is_shared);
