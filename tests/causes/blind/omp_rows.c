// A static schedule gives all the dense rows to the second thread.
#include <stdio.h>

static double dense_row(int row)
{
    double sum = row;
    for (int i = 1; i < 4000000; i++) // CAUSE
        sum = sum * 0.999 + 1.0 / i;  // CAUSE
    return sum;
}

int main(void)
{
    double total = 0;
    for (int sweep = 0; sweep < 10; sweep++) {
#pragma omp parallel for schedule(static) num_threads(2) reduction(+ : total)
        for (int row = 0; row < 20; row++)
            total += row < 10 ? row : dense_row(row);
    }
    printf("%g\n", total);
}
