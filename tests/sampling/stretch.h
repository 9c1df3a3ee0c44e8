/*
 * A stretch of the calling thread's CPU time, for a workload to fill.
 *
 * Reading the CPU clock lets a busy scheduler switch threads between its ticks, and a thread that
 * does so all the time may meet no tick for long. So the wall clock, which is never slower, says
 * when the next reading is due.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define MS 1000000ULL

struct stretch {
    uint64_t start_ns;
    uint64_t length_ns;
    uint64_t spent_ns;
    uint64_t reading_due_ns;
};

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline struct stretch stretch_of(uint64_t length_ns)
{
    struct stretch stretch = {clock_ns(CLOCK_THREAD_CPUTIME_ID), length_ns, 0, 0};

    return stretch;
}

static inline bool stretch_lasts(struct stretch *stretch)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

    if (now_ns >= stretch->reading_due_ns) {
        stretch->spent_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - stretch->start_ns;
        stretch->reading_due_ns = now_ns + stretch->length_ns - stretch->spent_ns;
    }
    return stretch->spent_ns < stretch->length_ns;
}
