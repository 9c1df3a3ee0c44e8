/* Rank 1 has most of the work. The others spin in a barrier, and so look as busy. */
#include <mpi.h>

#include "company.h"

STEP void refine(void)
{
    COMPUTE(250); /* CAUSE */
}

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 5; step++) {
        COMPUTE(5);
        if (rank == 1)
            refine();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
