/* A static schedule gives the one large iteration to the last of three threads. */
#include "company.h"

STEP void refine(void)
{
    COMPUTE(125); /* CAUSE */
}

int main(void)
{
    start_idle_threads();
    for (int step = 0; step < 4; step++) {
#pragma omp parallel for schedule(static) num_threads(3)
        for (int cell = 0; cell < 3; cell++) {
            COMPUTE(5);
            if (cell == 2)
                refine();
        }
    }
}
