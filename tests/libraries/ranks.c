/* Rank 1 is late for each of several calls. waited.RANK gets the time in MPI_Init, and in the rest.
 */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "timed.h"

static const char *mode;
static int rank;
static char block[1 << 20];

static __attribute__((noinline)) void solve(void)
{
    if (strcmp(mode, "even") == 0)
        compute(150);
    else if (rank == 1 && strcmp(mode, "sleep") != 0)
        compute(200);
    else if (rank == 1 && usleep(400 * 1000) != 0) /* asleep */
        perror("usleep");
}

static void combine(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)in, (void)out, (void)count, (void)type;
    compute(200);
}

static void reduce_slowly(void)
{
    int in = 0, out;
    MPI_Op operation;

    MPI_Op_create(combine, 1, &operation);
    MPI_Reduce(&in, &out, 1, MPI_INT, operation, 0, MPI_COMM_WORLD);
}

static void write_together(void)
{
    MPI_File file;

    MPI_File_open(MPI_COMM_WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    solve();
    for (int i = 0; i < 32; i++)
        MPI_File_write_at_all(file, (2L * i + rank) << 20, block, sizeof(block), MPI_BYTE,
                              MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void wait_for_sleepers(void)
{
    if (rank != 1)
        usleep(800 * 1000);
    MPI_Barrier(MPI_COMM_WORLD);
}

static long long meet_often(void)
{
    long long waited = 0;
    int in = 0, out;
    MPI_Request request;
    MPI_Status status;

    solve();
    TIMED(waited, MPI_Barrier(MPI_COMM_WORLD)); /* barrier */
    solve();
    TIMED(waited, MPI_Allreduce(&in, &out, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD)); /* allreduce */
    solve();
    if (rank == 1)
        TIMED(waited, MPI_Send(&in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD));
    if (rank == 0)
        TIMED(waited, MPI_Recv(&out, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &status)); /* recv */
    MPI_Ibcast(&in, 1, MPI_INT, 1, MPI_COMM_WORLD, &request);
    TIMED(waited, MPI_Wait(&request, MPI_STATUS_IGNORE));
    solve();
    return waited;
}

int main(int count, char **words)
{
    long long starting = 0, waited = 0;
    char name[32];

    mode = words[1];
    TIMED(starting, MPI_Init(&count, &words));
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(mode, "operator") == 0)
        reduce_slowly();
    else if (strcmp(mode, "early") == 0)
        wait_for_sleepers();
    else if (strcmp(mode, "file") == 0)
        write_together();
    else
        waited += meet_often();
    TIMED(waited, MPI_Finalize()); /* finalize */
    snprintf(name, sizeof(name), "waited.%d", rank);

    FILE *out = fopen(name, "w");

    fprintf(out, "%lld %lld\n", starting, waited);
    return fclose(out);
}
