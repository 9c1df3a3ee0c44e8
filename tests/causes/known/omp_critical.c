/* Three threads take turns at a critical section, in which they sleep. */
#include "company.h"

STEP void append_result(void)
{
    usleep(50000); /* CAUSE */
}

int main(void)
{
    start_idle_threads();
#pragma omp parallel for num_threads(3)
    for (int item = 0; item < 12; item++) {
        COMPUTE(3);
#pragma omp critical
        append_result();
    }
}
