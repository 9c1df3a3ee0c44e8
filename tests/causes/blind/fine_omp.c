// Healthy: two threads share the work evenly.
#include <stdio.h>

int main(void)
{
    double total = 0;
#pragma omp parallel for schedule(dynamic) num_threads(2) reduction(+ : total)
    for (int row = 0; row < 300; row++)
        for (int i = 1; i < 2000000; i++)    // CAUSE
            total = total * 0.999 + 1.0 / i; // CAUSE
    printf("%g\n", total);
}
