/* Healthy: reads a file once, in large pieces, and computes on each. */
#include <fcntl.h>

#include "company.h"

int main(void)
{
    static char piece[1 << 20];
    int fd = open("data", O_RDONLY);

    start_idle_threads();
    while (read(fd, piece, sizeof(piece)) > 0)
        COMPUTE(40);
}
