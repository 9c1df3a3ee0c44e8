/*
 * many make COUNT makes files of 1 to 100 bytes. many read COUNT [PASSES] reads them and prints the
 * total.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "workload.h"

enum {
    SIZES = 100,
    IN_DIRECTORY = 1000,
};

int main(int argc, char **argv)
{
    char path[64], first[64], bytes[4096] = {0};
    long total = 0;

    must(argc >= 3);

    long count = strtol(argv[2], NULL, 10), passes = argc > 3 ? strtol(argv[3], NULL, 10) : 1;

    for (long turn = 0; turn < count * passes; turn++) {
        long i = turn % count;

        snprintf(path, sizeof(path), "%ld", i / IN_DIRECTORY);
        if (argv[1][0] == 'm' && i % IN_DIRECTORY == 0)
            must(mkdir(path, 0700) == 0);
        snprintf(path, sizeof(path), "%ld/%ld", i / IN_DIRECTORY, i);
        snprintf(first, sizeof(first), "0/%ld", i % SIZES);
        if (argv[1][0] == 'r') {
            int fd = open(path, O_RDONLY);
            ssize_t got = read(fd, bytes, sizeof(bytes));

            total += got > 0 ? got : 0;
            close(fd);
        } else if (i >= SIZES) {
            must(link(first, path) == 0); /* far cheaper than a file of its own */
        } else {
            int fd = creat(path, 0600);

            must(write(fd, bytes, i + 1) == i + 1 && close(fd) == 0);
        }
    }
    printf("%ld\n", total);
    return 0;
}
