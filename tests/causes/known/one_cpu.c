/* Twelve threads are confined to one CPU. */
#include <sched.h>

#include "company.h"

static void *work(void *unused)
{
    COMPUTE(50); /* CAUSE */
    return unused;
}

int main(void)
{
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    require(sched_setaffinity(0, sizeof(one), &one) == 0, "sched_setaffinity");
    start_idle_threads();
    run_threads(work, 12);
}
