/* What the workloads of this folder share. Each is run as `PROGRAM MODE ARGUMENTS...`. */
#pragma once

#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct mode {
    const char *name;
    void (*run)(char **arguments);
};

static inline long must(long result, const char *what)
{
    if (result < 0)
        err(1, "%s", what);
    return result;
}

static inline int create(const char *path)
{
    return (int)must(open(path, O_WRONLY | O_CREAT | O_APPEND, 0666), path);
}

static inline void put(int fd, size_t bytes)
{
    static char zeros[1 << 20];

    if (write(fd, zeros, bytes) != (ssize_t)bytes)
        err(1, "write");
}

static inline void append(const char *path, size_t bytes)
{
    int fd = create(path);

    put(fd, bytes);
    close(fd);
}

static inline void burn(long milliseconds)
{
    struct timespec used;

    do {
        for (volatile int i = 0; i < 100000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    } while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds);
}

static inline int status_of(pid_t child)
{
    int status;

    must(waitpid((pid_t)must(child, "fork"), &status, 0), "waitpid");
    return status;
}

static inline int run_mode(const struct mode *modes, char **arguments)
{
    for (; modes->name && arguments[1]; modes++) {
        if (strcmp(modes->name, arguments[1]) == 0) {
            modes->run(arguments + 2);
            return 0;
        }
    }
    errx(2, "no such mode");
}
