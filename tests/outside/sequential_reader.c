/*
 * sequential_reader FILE: reads 1 MiB of it, says so, and computes, three quarters of the time in
 * major() and one in minor(), until a byte comes. Then it does all of that once more.
 */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void spin(unsigned long turns)
{
    while (turns--)
        sink += turns;
}

static __attribute__((noinline)) void major(void)
{
    spin(300000);
}

static __attribute__((noinline)) void minor(void)
{
    spin(100000);
}

/* Until a byte comes, or the input ends. */
static void *compute(void *unused)
{
    char byte;

    while (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) == 0) {
        major();
        minor();
    }
    return read(STDIN_FILENO, &byte, 1) < 0 ? NULL : unused;
}

int main(int count, char **arguments)
{
    static char buffer[1 << 20];
    int fd = count == 2 ? open(arguments[1], O_RDONLY) : -1;

    for (int round = 0; round < 2; round++) {
        pthread_t worker;

        if (read(fd, buffer, sizeof(buffer)) != sizeof(buffer) ||
            pthread_create(&worker, NULL, compute, NULL) != 0)
            return 1;
        printf("%d\n", getpid());
        fflush(stdout);
        pthread_join(worker, NULL);
    }
    return 0;
}
