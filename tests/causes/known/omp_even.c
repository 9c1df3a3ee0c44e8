/* Healthy: a parallel loop with even iterations. */
#include "company.h"

int main(void)
{
#pragma omp parallel for schedule(dynamic) num_threads(2)
    for (int cell = 0; cell < 100; cell++)
        COMPUTE(5);
}
