/* Rank 0 sleeps before each broadcast, while the others spin in it. */
#include <mpi.h>

#include "company.h"

STEP void await_input(void)
{
    usleep(600000); /* CAUSE */
}

int main(int argc, char **argv)
{
    int rank, sum;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 4; step++) {
        int input = step;

        if (rank == 0)
            await_input();
        MPI_Bcast(&input, 1, MPI_INT, 0, MPI_COMM_WORLD);
        COMPUTE(5);
        MPI_Allreduce(&input, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
