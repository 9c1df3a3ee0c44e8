/* Work of a known CPU time, and a program's own clock for its waits. */
#pragma once

#include <time.h>

static inline long long nanoseconds(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline void compute(int milliseconds)
{
    long long end = nanoseconds(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000LL;

    while (nanoseconds(CLOCK_THREAD_CPUTIME_ID) < end)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

#define TIMED(sum, ...) \
    ((sum) -= nanoseconds(CLOCK_MONOTONIC), __VA_ARGS__, (sum) += nanoseconds(CLOCK_MONOTONIC))
