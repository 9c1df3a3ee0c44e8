// Every thread reports its progress in a critical section, slowly.
#include <unistd.h>

int main(void)
{
#pragma omp parallel for num_threads(4)
    for (int tile = 0; tile < 40; tile++) {
        for (volatile int i = 0; i < 500000; i++)
            ;
#pragma omp critical
        usleep(20000); // CAUSE
    }
}
