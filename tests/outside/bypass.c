/* bypass HOW FILE CALLS [BYTES]: moves a MiB, or BYTES, in each of some calls that no wrapper sees.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "cpu.h"

int main(int count, char **arguments)
{
    static char buffer[1 << 20];

    if (count < 4)
        return 2;

    int fd = open(arguments[2], O_RDWR | O_CREAT, 0600);
    long number = strcmp(arguments[1], "read") == 0 ? SYS_read : SYS_write;
    long size = count > 4 ? atol(arguments[4]) : (long)sizeof(buffer);

    for (int left = atoi(arguments[3]); left > 0; left--) {
        if (cpu_syscall(number, fd, (long)buffer, size, 0, 0, 0) != size)
            return 1;
    }
    puts("done"); /* flushed after the agent's last look, and must hide nothing */
    return 0;
}
