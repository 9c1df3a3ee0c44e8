/* Sleeps between retries, while a thread that nobody waits for uses all of the CPU time. */
#include "company.h"

static void *index_in_background(void *unused)
{
    COMPUTE(300); /* IDLE */
    return idle_heartbeat(unused);
}

STEP void retry(void)
{
    for (int delay = 20000; delay <= 320000; delay *= 2)
        usleep(delay); /* CAUSE */
}

int main(void)
{
    start_idle_threads();
    start(index_in_background, 0);
    retry();
}
