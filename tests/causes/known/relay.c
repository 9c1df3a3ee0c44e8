/* A wait at three removes: for a thread, which reads a pipe, whose writer waits for a child. */
#include <sys/wait.h>

#include "company.h"

static int channel[2];

STEP void render(void)
{
    COMPUTE(450); /* CAUSE */
}

STEP void supervise(void)
{
    if (fork() == 0) {
        render();
        _exit(0);
    }
    wait(NULL);
    _exit(write(channel[1], "", 1) != 1);
}

static void *collect(void *unused)
{
    char byte;

    require(read(channel[0], &byte, 1) == 1, "read");
    return unused;
}

int main(void)
{
    require(pipe(channel) == 0, "pipe");
    if (fork() == 0)
        supervise();
    start_idle_threads();
    pthread_join(start(collect, 0), NULL);
    COMPUTE(50);
    wait(NULL);
}
