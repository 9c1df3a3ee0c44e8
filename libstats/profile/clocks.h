/* The reader's clocks, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)

static inline uint64_t timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t now_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return timespec_ns(now);
}
