/* In each round another of three threads sleeps, and the rest wait for it at a barrier. */
#include "company.h"

static pthread_barrier_t round_end;

STEP void fetch_halo(void)
{
    usleep(70000); /* CAUSE */
}

static void *simulate(void *number)
{
    for (long round = 0; round < 9; round++) {
        COMPUTE(3);
        if (round % 3 == (long)number)
            fetch_halo();
        pthread_barrier_wait(&round_end);
    }
    return NULL;
}

int main(void)
{
    start_idle_threads();
    pthread_barrier_init(&round_end, NULL, 3);
    run_threads(simulate, 3);
}
