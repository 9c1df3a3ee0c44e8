/* What the workloads that use signals share. They print what they see, to compare with a bare run.
 */
#pragma once

#include <signal.h>

#include "work.h"

/* Where every scenario spends CPU time that must be sampled. */
NAMED void busy(unsigned milliseconds)
{
    spend(milliseconds * MS);
}

static inline sigset_t only(int signal)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

static inline void show_state(const char *when)
{
    sigset_t blocked = {0}, pending = {0};

    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    sigpending(&pending);
    printf("%s: blocked %lx, pending %lx\n", when, blocked.__val[0], pending.__val[0]);
}

static inline sigset_t block_all(void)
{
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    return all;
}
