/* Reads a file 64 bytes at a time. */
#include <fcntl.h>

#include "company.h"

STEP void load(int fd)
{
    char record[64];

    FOR_CPU_MS (500)
        for (int i = 0; i < 1000; i++)
            require(read(fd, record, sizeof(record)) > 0, "read"); /* CAUSE */
}

int main(void)
{
    int fd = open("records", O_RDWR | O_CREAT, 0600);

    start_idle_threads();
    require(ftruncate(fd, 1L << 30) == 0, "records");
    usleep(40000);
    load(fd);
    COMPUTE(40);
}
