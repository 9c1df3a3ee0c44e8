/* Healthy: ranks with the same work, which meet once at the end. */
#include <mpi.h>

#include "company.h"

int main(int argc, char **argv)
{
    int one = 1, sum;

    MPI_Init(&argc, &argv);
    COMPUTE(300);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
}
