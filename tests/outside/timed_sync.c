/*
 * Gives a program a clock of its own for fdatasync. At exit it writes to standard error the time of
 * the calls, how much of that they waited for a CPU, and how long it waited for one between them.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long long total_ns, queued_ns, first_queued_ns, last_queued_ns;

static long long queued(void)
{
    FILE *file = fopen("/proc/thread-self/schedstat", "re");
    char line[96];

    if (!file || !fgets(line, sizeof(line), file))
        abort();
    fclose(file);
    return strtoll(line + strcspn(line, " "), NULL, 10);
}

static long long now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

__attribute__((visibility("default"))) int fdatasync(int fd)
{
    long long queued_before = queued(), start = now();
    int result = (int)syscall(SYS_fdatasync, fd);

    total_ns += now() - start;
    last_queued_ns = queued();
    queued_ns += last_queued_ns - queued_before;
    first_queued_ns = first_queued_ns ?: queued_before;
    return result;
}

__attribute__((destructor)) static void tell(void)
{
    fprintf(stderr, "%lld %lld %lld\n", total_ns, queued_ns,
            last_queued_ns - first_queued_ns - queued_ns);
}
