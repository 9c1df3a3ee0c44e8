#include "perf_warmup.h"

#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    DELAY_US = 20 * 1000,
};

/* The kernel stays ready for a second after the last event is closed. */
static void *open_one_event(void *unused)
{
    struct perf_event_attr event = {
        .size = PERF_ATTR_SIZE_VER0,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .exclude_kernel = 1,
    };

    usleep(DELAY_US);

    long fd = syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

    if (fd >= 0)
        close((int)fd);
    return unused;
}

void perf_warm_up(void)
{
    sigset_t all, before;
    pthread_t thread;

    /* A seccomp filter may kill for the call, and the agent will not make it there. */
    if (prctl(PR_GET_SECCOMP) != 0)
        return;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    if (pthread_create(&thread, NULL, open_one_event, NULL) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
