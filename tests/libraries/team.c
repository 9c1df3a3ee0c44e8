/* One of two threads is late for an OpenMP construct. Prints the other's time in it. */
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "timed.h"

enum {
    LATE_MS = 400
};

static long long waited;

static void be_late(void)
{
    if (omp_get_thread_num() == 1)
        compute(LATE_MS);
}

static void at_barrier(void)
{
#pragma omp parallel num_threads(2)
    {
        be_late();

        long long start = nanoseconds(CLOCK_MONOTONIC);

#pragma omp barrier /* barrier */
        if (omp_get_thread_num() == 0)
            waited = nanoseconds(CLOCK_MONOTONIC) - start;
    }
}

static void at_end(void)
{
    waited = -nanoseconds(CLOCK_MONOTONIC);
#pragma omp parallel num_threads(2) /* end */
    be_late();
    waited += nanoseconds(CLOCK_MONOTONIC);
}

static void at_critical(void)
{
    int entered = 0;

#pragma omp parallel num_threads(2)
    {
        while (omp_get_thread_num() == 0 && !__atomic_load_n(&entered, __ATOMIC_ACQUIRE))
            continue;

        long long start = nanoseconds(CLOCK_MONOTONIC);

#pragma omp critical /* critical */
        {
            __atomic_store_n(&entered, 1, __ATOMIC_RELEASE);
            be_late();
        }
        if (omp_get_thread_num() == 0)
            waited = nanoseconds(CLOCK_MONOTONIC) - start;
    }
}

static void with_sleepers(void)
{
#pragma omp parallel num_threads(4)
    {
        compute(20);
        if (omp_get_thread_num() != 1)
            usleep(2 * LATE_MS * 1000);
    }
}

static __attribute__((noinline)) void task(void)
{
    compute(10);
}

/* Both threads run these from inside the barrier. */
static void with_tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < LATE_MS / 10; i++) {
#pragma omp task
        task();
    }
}

int main(int count, char **words)
{
    const char *mode = words[count - 1];

    if (strcmp(mode, "barrier") == 0)
        at_barrier();
    else if (strcmp(mode, "end") == 0)
        at_end();
    else if (strcmp(mode, "critical") == 0)
        at_critical();
    else if (strcmp(mode, "early") == 0)
        with_sleepers();
    else
        with_tasks();
    printf("%lld\n", waited);
}
