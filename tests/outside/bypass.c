/* bypass HOW FILE MIB: moves that much in a way that no wrapper sees. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "cpu.h"

int main(int count, char **arguments)
{
    static char buffer[1 << 20];

    if (count != 4)
        return 2;

    int fd = open(arguments[2], O_RDWR | O_CREAT, 0600);
    long number = strcmp(arguments[1], "read") == 0 ? SYS_read : SYS_write;

    for (int left = atoi(arguments[3]); left > 0; left--) {
        if (cpu_syscall(number, fd, (long)buffer, sizeof(buffer), 0, 0, 0) != sizeof(buffer))
            return 1;
    }
    return 0;
}
