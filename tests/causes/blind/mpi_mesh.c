// Rank 1 has the refined part of the mesh, and rank 0 waits for it in every reduction.
#include <mpi.h>

static volatile double residual;

static void relax(long cells)
{
    for (long i = 0; i < cells; i++)   // CAUSE
        residual = residual * 0.5 + i; // CAUSE
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 30; step++) {
        relax(rank == 1 ? 12000000 : 1000000);
        double mine = residual, all;
        MPI_Allreduce(&mine, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
