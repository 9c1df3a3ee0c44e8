/* Syncs a journal after each entry. */
#include <fcntl.h>

#include "company.h"

STEP void commit(int fd)
{
    for (int i = 0; i < 20; i++)
        require(write(fd, "entry\n", 6) == 6 && fsync(fd) == 0, "journal"); /* CAUSE */
}

int main(void)
{
    int fd = open("journal", O_WRONLY | O_CREAT, 0600);

    start_idle_threads();
    COMPUTE(20);
    FOR_MS (CLOCK_MONOTONIC, 700)
        commit(fd);
}
