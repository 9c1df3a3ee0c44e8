/* Burning CPU time in the calling function, by the thread's own clock. */
#pragma once

#include <time.h>

#define KEPT __attribute__((noinline))

static inline __attribute__((always_inline)) long cpu_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline __attribute__((always_inline)) void spin(long ms)
{
    for (long end = cpu_ms() + ms; cpu_ms() < end;) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
    }
}

/* After a call, keeps it from being a jump. */
static inline __attribute__((always_inline)) void keep_frame(void)
{
    __asm__ volatile("");
}
