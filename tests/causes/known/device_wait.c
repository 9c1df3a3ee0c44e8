/* Waits for a GPU after each step, and so seems to compute. */
#include "company.h"

int cudaDeviceSynchronize(void);

STEP void finish_step(void)
{
    cudaDeviceSynchronize(); /* CAUSE */
}

int main(void)
{
    start_idle_threads();
    for (int step = 0; step < 5; step++) {
        COMPUTE(12);
        finish_step();
    }
}
