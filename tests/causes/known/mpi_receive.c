/* Rank 0, which alone is measured, waits for a message from rank 1. */
#include <mpi.h>

#include "company.h"

STEP void gather(int *result)
{
    MPI_Recv(result, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* CAUSE */
}

int main(int argc, char **argv)
{
    int rank, result = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        COMPUTE(30);
        gather(&result);
    } else {
        usleep(2000000);
        MPI_Send(&result, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
