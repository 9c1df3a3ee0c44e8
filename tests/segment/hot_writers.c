/* Four threads read 4 KiB at a time from one file, until standard input ends. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *read_forever(void *fd)
{
    char block[4096];

    while (pread(*(int *)fd, block, sizeof(block), 0) == sizeof(block))
        continue;
    _exit(1);
}

int main(int argc, char **argv)
{
    static int fd;
    pthread_t thread;

    if (argc != 2 || (fd = open(argv[1], O_RDONLY)) < 0)
        return 2;
    for (int i = 0; i < 4; i++)
        pthread_create(&thread, NULL, read_forever, &fd);
    puts("ready");
    fflush(stdout);
    return getchar() == EOF ? 0 : 1;
}
