/* Loses time in ways that no wrapper sees, and prints its own and the kernel's counts as JSON. */
#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../queued.h"
#include "cpu.h"

#define NAMED __attribute__((noinline, used))

enum {
    MILLISECOND = 1000 * 1000,
    MOST_THREADS = 8,
};

static uint64_t now_on(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000 * MILLISECOND + (uint64_t)time.tv_nsec;
}

static NAMED void compute(unsigned rounds)
{
    for (volatile unsigned i = 0; i < rounds; i++)
        continue;
}

static NAMED void *contend(void *queued)
{
    unsigned long before = queued_ns();

    while (now_on(CLOCK_THREAD_CPUTIME_ID) < 150UL * MILLISECOND)
        compute(100 * 1000);
    *(unsigned long *)queued = queued_ns() - before;
    return NULL;
}

static void crowd(int count)
{
    pthread_t threads[MOST_THREADS];
    unsigned long queued[MOST_THREADS], sum = 0;
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(one), &one);
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, contend, &queued[i]);
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        sum += queued[i];
    }
    printf("{\"queued_ns\": %lu}\n", sum);
}

static NAMED void futex_wait(long time_ns)
{
    struct timespec timeout = {0, time_ns};
    int word = 0;

    cpu_syscall(SYS_futex, (long)&word, FUTEX_WAIT_PRIVATE, 0, (long)&timeout, 0, 0);
}

static void wait_inline(long time_ns)
{
    uint64_t start_ns = now_on(CLOCK_MONOTONIC), cpu_ns = now_on(CLOCK_THREAD_CPUTIME_ID);
    unsigned long queued = queued_ns();

    for (long i = 0; i < 1000L * MILLISECOND / (time_ns + 60 * 1000); i++)
        futex_wait(time_ns);
    printf("{\"blocked_ns\": %lu}\n", now_on(CLOCK_MONOTONIC) - start_ns - (queued_ns() - queued) -
                                          (now_on(CLOCK_THREAD_CPUTIME_ID) - cpu_ns));
}

/* Each round has a call that is wrapped, a preemption, and a sleep that no wrapper sees. */
static void doze(long rounds)
{
    unsigned long queued = queued_ns();

    for (long i = 0; i < rounds; i++) {
        if (access("/", F_OK) != 0 || cpu_syscall(SYS_sched_yield, 0, 0, 0, 0, 0, 0) != 0)
            err(1, "doze");
        cpu_syscall(SYS_nanosleep, (long)&(struct timespec){0, 20L * MILLISECOND}, 0, 0, 0, 0, 0);
        compute(500 * 1000);
    }
    printf("{\"queued_ns\": %lu, \"earlier_ns\": %lu}\n", queued_ns() - queued, queued);
}

/* It gives up its CPU before that can be taken from it. */
static void yield_often(long rounds)
{
    for (long i = 0; i < rounds; i++) {
        for (uint64_t end_ns = now_on(CLOCK_MONOTONIC) + MILLISECOND;
             now_on(CLOCK_MONOTONIC) < end_ns;)
            continue;
        sched_yield();
    }
    printf("{\"cpu_ns\": %lu}\n", now_on(CLOCK_THREAD_CPUTIME_ID));
}

struct file {
    const volatile char *bytes;
    size_t length;
};

static struct file map_cold(const char *path)
{
    int fd = open(path, O_RDONLY);
    size_t length = (size_t)lseek(fd, 0, SEEK_END);

    fdatasync(fd);
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);

    void *bytes = mmap(NULL, length, PROT_READ, MAP_SHARED, fd, 0);

    if (bytes == MAP_FAILED)
        err(1, "%s", path);
    madvise(bytes, length, MADV_RANDOM);
    close(fd);
    return (struct file){bytes, length};
}

static NAMED char fetch(struct file file, size_t offset)
{
    return file.bytes[offset];
}

static unsigned long resident_bytes(struct file file)
{
    FILE *smaps = fopen("/proc/self/smaps", "r");
    unsigned long start = 0, kib = 0;
    char line[512];

    while (smaps && start != (uintptr_t)file.bytes && fgets(line, sizeof(line), smaps))
        start = strtoul(line, NULL, 16);
    while (smaps && fgets(line, sizeof(line), smaps) && sscanf(line, "Rss: %lu", &kib) != 1)
        continue;
    if (smaps)
        fclose(smaps);
    return kib * 1024;
}

/* Most of the CPU time is in compute(), which takes no fault. */
static void fault(struct file file, unsigned pages, unsigned rounds, bool without_descriptors)
{
    unsigned long queued = queued_ns(), fetch_ns = 0;
    struct rusage before, after;
    struct rlimit limit;
    unsigned seed = 1;

    getrlimit(RLIMIT_NOFILE, &limit);
    if (without_descriptors)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
    getrusage(RUSAGE_THREAD, &before);
    for (unsigned i = 0; i < pages; i++) {
        size_t offset = (size_t)rand_r(&seed) * 4096 % file.length;
        uint64_t start_ns = now_on(CLOCK_MONOTONIC);

        fetch(file, offset);
        fetch_ns += now_on(CLOCK_MONOTONIC) - start_ns;
        compute(rounds);
        /* So no fault is ever timed apart from a preemption. */
        if (without_descriptors)
            cpu_syscall(SYS_sched_yield, 0, 0, 0, 0, 0, 0);
    }
    getrusage(RUSAGE_THREAD, &after);
    setrlimit(RLIMIT_NOFILE, &limit);
    queued = queued_ns() - queued;
    printf("{\"fetch_ns\": %lu, \"queued_ns\": %lu, \"storage_bytes\": %ld, \"resident_bytes\": "
           "%lu}\n",
           fetch_ns, queued, (after.ru_inblock - before.ru_inblock) * 512, resident_bytes(file));
    fflush(stdout);
}

/*
 * stalling crowd THREADS | futex NS | doze ROUNDS | yield ROUNDS
 *        | fault FILE PAGES ROUNDS [exit | unmap | fork | wait | no-descriptors]
 */
int main(int count, char **words)
{
    if (count == 3) {
        long number = strtol(words[2], NULL, 10);

        if (strcmp(words[1], "crowd") == 0)
            crowd((int)number);
        else if (strcmp(words[1], "doze") == 0)
            doze(number);
        else if (strcmp(words[1], "yield") == 0)
            yield_often(number);
        else
            wait_inline(number);
        return 0;
    }

    struct file file = map_cold(words[2]);

    if (strcmp(words[5], "fork") == 0 && fork())
        return wait(NULL) < 0;
    fault(file, strtoul(words[3], NULL, 10), strtoul(words[4], NULL, 10),
          strcmp(words[5], "no-descriptors") == 0);
    if (strcmp(words[5], "unmap") == 0)
        munmap((void *)file.bytes, file.length);
    if (strcmp(words[5], "wait") == 0)
        pause();
    return 0;
}
