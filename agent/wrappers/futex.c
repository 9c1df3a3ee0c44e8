#include "wrappers/futex.h"

#include <errno.h>
#include <linux/futex.h>

#include "calls/wait.h"
#include "calls/wakers.h"

enum {
    LOCK_PI2 = 13, /* missing from older headers */
};

static enum rprof_time_cause cause_of(long operation)
{
    switch ((int)operation & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
    case FUTEX_WAIT_REQUEUE_PI:
        return RPROF_TIME_THREAD;
    case FUTEX_LOCK_PI:
    case LOCK_PI2:
        return RPROF_TIME_LOCK;
    default:
        return RPROF_TIME_NONE;
    }
}

long futex_syscall(const struct system_call *call)
{
    long (*next)(long, ...) = call->function;
    const long *a = call->arguments;
    enum rprof_time_cause cause = cause_of(a[1]);
    struct io_call wait;

    if (!cause) {
        wakers_signal((const void *)a[0]);
        return next(SYS_futex, a[0], a[1], a[2], a[3], a[4], a[5]);
    }
    wait_begin_at(&wait, cause, "futex", (const void *)a[0], call->caller);

    long result = next(SYS_futex, a[0], a[1], a[2], a[3], a[4], a[5]);

    if (result == 0 || errno == ETIMEDOUT)
        wakers_find(&wait, (const void *)a[0], result == 0);
    /* Any other wait returns before the program takes its lock. */
    if (cause == RPROF_TIME_LOCK || ((int)a[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_REQUEUE_PI)
        wait_end_holding(&wait, (const void *)a[0]);
    else
        wait_end(&wait);
    return result;
}
