/* The first thread sleeps between parallel regions, while the others spin or sleep. */
#include "company.h"

STEP void await_input(void)
{
    usleep(130000); /* CAUSE */
}

int main(void)
{
    start_idle_threads();
    for (int step = 0; step < 5; step++) {
#pragma omp parallel num_threads(2)
        COMPUTE(8);
        await_input();
    }
}
