/* Waiting for a thread to end, or for all to reach a barrier. */
#include <errno.h>
#include <pthread.h>
#include <threads.h>

#include "calls/wait.h"
#include "calls/wakers.h"
#include "platform/kernel.h"
#include "platform/nanoseconds.h"
#include "platform/next.h"
#include "sampling/waits.h"

#if !__GLIBC_PREREQ(2, 31)
int pthread_clockjoin_np(pthread_t, void **, clockid_t, const struct timespec *);
#endif

/* 0 once it has ended. The id of its CPU clock is made of its own, and costs no system call. */
static uint32_t id_of(pthread_t thread)
{
    clockid_t clock;

    return thread && NEXT(pthread_getcpuclockid)(thread, &clock) == 0 ? ~(clock >> 3) : 0;
}

static void begin_join(struct io_call *call, pthread_t thread, uintptr_t caller)
{
    uint32_t tid = id_of(thread);

    call->generation = 0;
    if (!tid || !wait_admit(call, caller))
        return;
    wait_take_stack(call);
    holders_refresh_if_due();

    rprof_ref object = wait_object((struct object){RPROF_OBJECT_NUMBERED, "thread", tid});

    holders_await(0, NULL, object, tid);
    wait_start(call, RPROF_TIME_THREAD, object);
}

static int finish(struct io_call *call, int result)
{
    wait_end(call);
    return result;
}

/* A join can be made in two parts, so a young process pays for its stack only if the wait lasts. */
EXPORT int pthread_join(pthread_t thread, void **result)
{
    struct io_call call;
    uint64_t start_ns = 0;

    if (wait_admit(&call, CALLER) && waits_process_is_young()) {
        struct timespec until = timespec_of(kernel_clock(CLOCK_REALTIME) + INFANCY_NS);

        wait_start(&call, RPROF_TIME_THREAD, 0);

        int error = NEXT(pthread_timedjoin_np)(thread, result, &until);

        if (error != ETIMEDOUT)
            return finish(&call, error);
        start_ns = wait_pause(&call);
    }
    begin_join(&call, thread, CALLER);
    wait_resume(&call, start_ns);
    return finish(&call, NEXT(pthread_join)(thread, result));
}

EXPORT int pthread_timedjoin_np(pthread_t thread, void **result, const struct timespec *until)
{
    struct io_call call;

    begin_join(&call, thread, CALLER);
    return finish(&call, NEXT(pthread_timedjoin_np)(thread, result, until));
}

EXPORT int pthread_clockjoin_np(pthread_t thread, void **result, clockid_t clock,
                                const struct timespec *until)
{
    struct io_call call;

    begin_join(&call, thread, CALLER);
    return finish(&call, NEXT(pthread_clockjoin_np)(thread, result, clock, until));
}

EXPORT int thrd_join(thrd_t thread, int *result)
{
    struct io_call call;

    begin_join(&call, thread, CALLER);
    return finish(&call, NEXT(thrd_join)(thread, result));
}

EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    struct io_call call;

    wait_begin_at(&call, RPROF_TIME_THREAD, "barrier", barrier, CALLER);
    wakers_signal(barrier);

    int result = NEXT(pthread_barrier_wait)(barrier);

    wakers_find(&call, barrier, true);
    return finish(&call, result);
}
