/* For workloads that time their own waits. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>

#include "../asleep.h"

static inline uint64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline struct timespec after_ms(clockid_t clock, long ms)
{
    struct timespec time;

    clock_gettime(clock, &time);
    time.tv_nsec += ms % 1000 * 1000000;
    time.tv_sec += ms / 1000 + time.tv_nsec / 1000000000;
    time.tv_nsec %= 1000000000;
    return time;
}

static inline pid_t own_tid(void)
{
    return (pid_t)syscall(SYS_gettid);
}

/* Prints the call, its line and the time that it took. */
#define CLOCKED(call)                                                                       \
    do {                                                                                    \
        uint64_t start_ns = now_ns();                                                       \
        call;                                                                               \
        printf("%d %llu %s\n", __LINE__, (unsigned long long)(now_ns() - start_ns), #call); \
    } while (0)
