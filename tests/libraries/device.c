/*
 * A stand-in for a GPU's driver, which is stripped. As the real ones do, it spins, yields or
 * sleeps, and its entry points leave by tail calls.
 */
#include <limits.h>
#include <poll.h>
#include <sched.h>

#include "timed.h"

enum {
    BUSY_MS = 300,
    HUNG = 3,
};

static __attribute__((noinline)) int await_device(int way)
{
    long long end = nanoseconds(CLOCK_MONOTONIC) + BUSY_MS * 1000000LL;

    if (way == 0)
        compute(BUSY_MS);
    if (way == HUNG)
        compute(INT_MAX);
    while (nanoseconds(CLOCK_MONOTONIC) < end)
        way == 1 ? sched_yield() : poll(NULL, 0, 100);
    return 0;
}

int cuCtxSynchronize(int way);
int hipStreamSynchronize(int way);
int cuLaunchKernel(void);
void *cuGetProcAddress(void);

int cuCtxSynchronize(int way)
{
    return await_device(way);
}

int hipStreamSynchronize(int way)
{
    return await_device(way % 3);
}

int cuLaunchKernel(void)
{
    compute(BUSY_MS / 3);
    return 0;
}

void *cuGetProcAddress(void)
{
    return await_device;
}
