/* A filter cannot be read back, so a throwaway child makes each call, and may die of it. */
#include "proc/sandbox.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CALL_LIMIT = 512,
};

/* Shared with the child, which marks each call as fatal until it has survived it. */
struct trial {
    const uint16_t *calls;
    size_t count;
    size_t begun;
    uint8_t fates[];
};

static bool is_filtered(void)
{
    FILE *status = fopen("/proc/self/status", "re");
    bool unfiltered = false;
    char line[256];

    while (status && !unfiltered && fgets(line, sizeof(line), status))
        unfiltered = strcmp(line, "Seccomp:\t0\n") == 0;
    if (status)
        fclose(status);
    return !unfiltered;
}

static void do_nothing(int signal)
{
    (void)signal;
}

static void return_from_handler(void)
{
    sigset_t others;

    sigfillset(&others);
    sigdelset(&others, SIGURG);
    signal(SIGURG, do_nothing);
    sigprocmask(SIG_SETMASK, &others, NULL);
    kill(getpid(), SIGURG);
}

/* No descriptor, address or id is -1, so a call that gets through does nothing. */
static enum rprof_call_fate try_call(long number)
{
    errno = 0;
    if (number == SYS_rt_sigreturn)
        return_from_handler();
    else
        syscall(number, -1L, 0L, 0L, 0L, 0L, 0L);
    return errno == EPERM || errno == EACCES || errno == ENOSYS ? RPROF_CALL_REFUSED
                                                                : RPROF_CALL_PERMITTED;
}

static _Noreturn void try_the_rest(volatile struct trial *trial)
{
    sigset_t all;

    /* A limit of 1 also keeps the core from a program that core_pattern names. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1});
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    while (trial->begun < trial->count) {
        size_t i = trial->begun++;

        trial->fates[i] = RPROF_CALL_FATAL;
        trial->fates[i] = try_call(trial->calls[i]);
    }
    _exit(0);
}

/* Leaves alone the fates that it cannot find out. */
static void try_calls(const uint16_t *calls, size_t count, uint8_t fates[CALL_LIMIT])
{
    size_t bytes = sizeof(struct trial) + count;
    struct trial *trial =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (trial == MAP_FAILED)
        return;
    *trial = (struct trial){calls, count};
    for (size_t children = 0; children < count && trial->begun < count; children++) {
        /* A fork with no exit signal, which the caller's own waits pass over. */
        long child = syscall(SYS_clone, 0, NULL, NULL, NULL, NULL);

        if (child == 0)
            try_the_rest(trial);
        while (child > 0 && waitpid((pid_t)child, NULL, __WCLONE) < 0 && errno == EINTR)
            continue;
    }
    for (size_t i = 0; i < trial->begun; i++)
        fates[calls[i]] = trial->fates[i];
    munmap(trial, bytes);
}

static uint8_t known_fates[CALL_LIMIT];

static void learn_fates(void)
{
    enum {
        OWN_CALLS = 6,
    };
    /* The first two are pidfd_open and openat2, which the oldest headers lack. */
    uint16_t calls[OWN_CALLS + RPROF_NEEDED_CALLS + RPROF_OPTIONAL_CALLS] = {
        434, 437, SYS_sched_setaffinity, SYS_get_robust_list, SYS_sched_getattr, SYS_sched_setattr};

    memcpy(calls + OWN_CALLS, rprof_needed_calls, sizeof(rprof_needed_calls));
    memcpy(calls + OWN_CALLS + RPROF_NEEDED_CALLS, rprof_optional_calls,
           sizeof(rprof_optional_calls));
    if (is_filtered())
        try_calls(calls, sizeof(calls) / sizeof(*calls), known_fates);
}

static enum rprof_call_fate fate_of(const void *unused, long number)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    (void)unused;
    pthread_once(&once, learn_fates);
    return known_fates[number];
}

bool sandbox_admits_agent(uint32_t *forbidden)
{
    return rprof_filter_admits_agent(fate_of, NULL, forbidden);
}

long sandbox_syscall(long number, long a, long b, long c, long d, long e)
{
    if (fate_of(NULL, number) != RPROF_CALL_FATAL)
        return syscall(number, a, b, c, d, e);
    errno = EPERM;
    return -1;
}
