/* The agent keeps every time in nanoseconds. */
#pragma once

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

enum {
    MILLISECOND_NS = 1000 * 1000,
    SECOND_NS = 1000 * MILLISECOND_NS,
};

static inline uint64_t timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_nsec;
}

static inline struct timespec timespec_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / SECOND_NS), (long)(ns % SECOND_NS)};
}

static inline uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_usec * 1000;
}
