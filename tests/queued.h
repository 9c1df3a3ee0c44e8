/* For workloads: the kernel's count of the time that this thread has waited for a CPU. */
#pragma once

#include <err.h>
#include <stdio.h>

static inline unsigned long queued_ns(void)
{
    unsigned long queued = 0;
    FILE *file = fopen("/proc/thread-self/schedstat", "re");

    if (!file || fscanf(file, "%*u %lu", &queued) != 1)
        errx(1, "no schedstat");
    fclose(file);
    return queued;
}
