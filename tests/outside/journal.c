/*
 * journal FILE [undumpable]: rests, appends records and syncs each, computes, and naps. Prints
 * "ready", starts at a line of input, prints what its own clock says of each part as JSON, and ends
 * with its input. With INLINE_CALLS its syncs and its nap bypass libc.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "own_frame.h"

#ifdef INLINE_CALLS
#include "cpu.h"
#define fdatasync(fd) cpu_syscall(SYS_fdatasync, fd, 0, 0, 0, 0, 0)
#define SLEEP(time) cpu_syscall(SYS_nanosleep, (long)(time), 0, 0, 0, 0, 0)
#else
#define SLEEP(time) nanosleep(time, NULL)
#endif

static const struct timespec nap_time = {1};
static unsigned interruptions;

static uint64_t now(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

OWN_FRAME static uint64_t commit(int fd)
{
    static const char record[200];

    if (write(fd, record, sizeof(record)) != sizeof(record))
        exit(1);

    uint64_t start = now(CLOCK_MONOTONIC);

    interruptions += fdatasync(fd) != 0; /* commit */
    return now(CLOCK_MONOTONIC) - start;
}

OWN_FRAME static uint64_t digest(void)
{
    uint64_t start = now(CLOCK_THREAD_CPUTIME_ID);

    while (now(CLOCK_THREAD_CPUTIME_ID) - start < 400000000)
        for (volatile int i = 0; i < 100000; i++)
            continue;
    return now(CLOCK_THREAD_CPUTIME_ID) - start;
}

OWN_FRAME static uint64_t nap(void)
{
    uint64_t start = now(CLOCK_MONOTONIC);

    interruptions += SLEEP(&nap_time) != 0; /* nap */
    return now(CLOCK_MONOTONIC) - start;
}

OWN_FRAME static uint64_t rest(void)
{
    uint64_t start = now(CLOCK_MONOTONIC);

    interruptions += nanosleep(&nap_time, NULL) != 0; /* rest */
    return now(CLOCK_MONOTONIC) - start;
}

int main(int count, char **arguments)
{
    int fd = count >= 2 ? open(arguments[1], O_WRONLY | O_CREAT | O_APPEND, 0600) : -1;

    if (fd < 0 || (count > 2 && prctl(PR_SET_DUMPABLE, 0) != 0))
        return 2;
    puts("ready");
    fflush(stdout);
    getchar();

    uint64_t rest_ns = rest(), commit_ns = 0;

    for (uint64_t end = now(CLOCK_MONOTONIC) + 2000000000; now(CLOCK_MONOTONIC) < end;)
        commit_ns += commit(fd);

    uint64_t digest_ns = digest(), nap_ns = nap();

    printf("{\"commit\": %" PRIu64 ", \"digest\": %" PRIu64 ", \"nap\": %" PRIu64
           ", \"rest\": %" PRIu64 ", \"interruptions\": %u}\n",
           commit_ns, digest_ns, nap_ns, rest_ns, interruptions);
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}
