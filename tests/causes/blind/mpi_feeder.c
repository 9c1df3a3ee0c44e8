// Rank 0 polls for input and sends it on. Rank 1 spins in MPI_Wait.
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, frame = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 12; step++) {
        if (rank == 0) {
            usleep(100000); // CAUSE
            MPI_Send(&frame, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        } else {
            MPI_Request request;
            MPI_Irecv(&frame, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
    }
    MPI_Finalize();
}
