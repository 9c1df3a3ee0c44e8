/* Burning CPU time in the calling function, by the thread's own clock. */
#pragma once

#include "../sampling/stretch.h"

#define KEPT __attribute__((noinline))

static inline __attribute__((always_inline)) void spin(long ms)
{
    for (struct stretch stretch = stretch_of(ms * MS); stretch_lasts(&stretch);) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
    }
}

/* After a call, keeps it from being a jump. */
static inline __attribute__((always_inline)) void keep_frame(void)
{
    __asm__ volatile("");
}
