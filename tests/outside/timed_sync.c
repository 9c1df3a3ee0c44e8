/* Gives a program a clock of its own for fdatasync, and writes its sum to standard error at exit.
 */
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long long total_ns;

static long long now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

__attribute__((visibility("default"))) int fdatasync(int fd)
{
    long long start = now();
    int result = (int)syscall(SYS_fdatasync, fd);

    total_ns += now() - start;
    return result;
}

__attribute__((destructor)) static void tell(void)
{
    fprintf(stderr, "%lld\n", total_ns);
}
