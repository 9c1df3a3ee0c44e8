/* For workloads: waiting for another thread to block, where a sleep would only hope that it has. */
#pragma once

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The thread may be another process's. */
static inline void wait_until_asleep(pid_t tid)
{
    char path[32], line[128] = "";

    snprintf(path, sizeof(path), "/proc/%d/stat", tid);

    int fd = open(path, O_RDONLY | O_CLOEXEC);

    for (; !strstr(line, ") S "); usleep(200)) {
        if (pread(fd, line, sizeof(line) - 1, 0) <= 0)
            abort();
    }
    close(fd);
}
