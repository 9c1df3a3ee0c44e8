/* Reads from a named pipe, which a process outside the job fills slowly. */
#include <fcntl.h>

#include "company.h"

STEP void follow(int fd)
{
    char line[64];

    while (read(fd, line, sizeof(line)) > 0) /* CAUSE */
        COMPUTE(4);
}

int main(void)
{
    start_idle_threads();
    follow(open("feed", O_RDONLY));
}
