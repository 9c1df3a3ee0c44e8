/*
 * Enough calls for most to take the fast lane, on two files whose descriptors compete for one.
 * Prints, for each file, what it counted: calls, bytes, sequential and unaligned ones, and errors.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "workload.h"

enum {
    FILE_BYTES = 1 << 20,
    PAGE = 4096,
    RUNS = 2000,
    CALLS_IN_RUN = 100,
};

struct file {
    int fd;
    long end, calls, bytes, sequential, unaligned, errors;
};

static struct file make(const char *path, int fd)
{
    int made = open(path, O_RDWR | O_CREAT, 0600);

    must(ftruncate(made, FILE_BYTES) == 0 && dup2(made, fd) == fd && close(made) == 0);
    return (struct file){fd};
}

static void read_once(struct file *file)
{
    static char buffer[2 * PAGE];
    long length = random() % 4 ? PAGE : 1 + random() % (2 * PAGE);
    long offset = random() % 2 ? file->end : random() % (FILE_BYTES / PAGE + 2) * PAGE - PAGE;
    long got = pread(file->fd, buffer, length, offset);

    file->calls++;
    if (got < 0) {
        file->errors++;
        return;
    }
    file->bytes += got;
    file->sequential += offset == file->end;
    file->unaligned += got && (offset % PAGE || length % PAGE);
    file->end = offset + got;
}

int main(void)
{
    struct file files[] = {make("first", 64), make("second", 128)};

    for (int call = 0; call < RUNS * CALLS_IN_RUN; call++)
        read_once(&files[call / CALLS_IN_RUN % 2]);
    for (const struct file *file = files; file < files + 2; file++)
        printf("%ld %ld %ld %ld %ld\n", file->calls, file->bytes, file->sequential, file->unaligned,
               file->errors);
    return 0;
}
