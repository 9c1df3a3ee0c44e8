// One process for each shard. The second is far the largest, and is not the last to be reaped.
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile double sink;

static void align_shard(long reads)
{
    for (long i = 1; i < reads; i++) // CAUSE
        sink = sink * 0.5 + 1.0 / i; // CAUSE
}

static void fetch_shard(void)
{
    usleep(250000);
}

int main(void)
{
    pid_t children[4];
    for (int i = 0; i < 4; i++)
        if ((children[i] = fork()) == 0) {
            if (i == 1)
                align_shard(200000000);
            else
                fetch_shard();
            exit(0);
        }
    for (int i = 0; i < 4; i++)
        waitpid(children[i], NULL, 0);
}
