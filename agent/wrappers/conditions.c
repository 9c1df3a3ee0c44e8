/* Conditions, and Python's interpreter lock, which is one. Each returns with its mutex held. */
#include <pthread.h>
#include <threads.h>

#include "calls/wait.h"
#include "calls/wakers.h"
#include "intercept/binding.h"
#include "platform/next.h"
#include "python/locks.h"
#include "python/python.h"

#if !__GLIBC_PREREQ(2, 30)
int pthread_cond_clockwait(pthread_cond_t *, pthread_mutex_t *, clockid_t, const struct timespec *);
#endif

/* When the thread began to wait for the GIL, if it has woken to find it still taken. */
static __thread uint64_t gil_since_ns;

static bool is_gil(const void *condition)
{
    return !python_absent && python_is_gil(condition);
}

static void begin_gil(struct io_call *call, const void *condition, uintptr_t caller)
{
    call->generation = 0;
    if (python_is_finalizing() || !wait_admit(call, caller))
        return;
    wait_take_stack(call);

    rprof_ref object = wait_object((struct object){RPROF_OBJECT_NAMED, "GIL"});

    holders_await((uintptr_t)condition, python_gil_holder, object, python_gil_holder(0));
    wait_start(call, RPROF_TIME_GIL, object);
}

ALWAYS_INLINE void begin(struct io_call *call, const void *condition)
{
    if (is_gil(condition))
        begin_gil(call, condition, CALLER);
    else
        wait_begin_at(call, RPROF_TIME_THREAD, "condition", condition, CALLER);
}

static int finish(struct io_call *call, const void *lock, int result)
{
    wait_end_holding(call, lock);
    return result;
}

/* C11's functions also return 0 for success. */
static int finish_on(struct io_call *call, const void *condition, const void *mutex, int result)
{
    wakers_find(call, condition, result == 0);
    return finish(call, mutex, result);
}

/* CPython wakes every few milliseconds to ask for the GIL, and calls again for as long as it must.
 */
static int wait_for_gil(pthread_cond_t *condition, pthread_mutex_t *mutex,
                        const struct timespec *until, uintptr_t caller)
{
    struct io_call call;

    python_gil_is_at(condition);
    begin_gil(&call, condition, caller);
    wait_resume(&call, gil_since_ns);
    gil_since_ns = 0;

    int error = NEXT(pthread_cond_timedwait)(condition, mutex, until);

    if (!python_gil_is_taken())
        return finish(&call, condition, error);
    gil_since_ns = wait_pause(&call);
    return error;
}

static __attribute__((used)) int wrap_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    struct io_call call;

    begin(&call, condition);
    return finish_on(&call, condition, mutex, NEXT(pthread_cond_wait)(condition, mutex));
}

static __attribute__((used)) int
wrap_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *until)
{
    struct io_call call;

    if (is_gil(condition))
        return wait_for_gil(condition, mutex, until, CALLER);
    begin(&call, condition);
    return finish_on(&call, condition, mutex,
                     NEXT(pthread_cond_timedwait)(condition, mutex, until));
}

static __attribute__((used)) int wrap_cond_signal(pthread_cond_t *condition)
{
    wakers_signal(condition);
    return NEXT(pthread_cond_signal)(condition);
}

static __attribute__((used)) int wrap_cond_broadcast(pthread_cond_t *condition)
{
    wakers_signal(condition);
    return NEXT(pthread_cond_broadcast)(condition);
}

/* A program that asks for the version from before 2003 has another pthread_cond_t, and gets libc's.
 */
#ifdef __x86_64__
#define CONDITION_VERSION "GLIBC_2.3.2"
#else
#define CONDITION_VERSION "GLIBC_2.17"
#endif
EXPORT_HIDDEN_VERSION(wrap_cond_wait, "pthread_cond_wait", CONDITION_VERSION);
EXPORT_HIDDEN_VERSION(wrap_cond_timedwait, "pthread_cond_timedwait", CONDITION_VERSION);
EXPORT_HIDDEN_VERSION(wrap_cond_signal, "pthread_cond_signal", CONDITION_VERSION);
EXPORT_HIDDEN_VERSION(wrap_cond_broadcast, "pthread_cond_broadcast", CONDITION_VERSION);

EXPORT int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                  clockid_t clock, const struct timespec *until)
{
    struct io_call call;

    begin(&call, condition);
    return finish_on(&call, condition, mutex,
                     NEXT(pthread_cond_clockwait)(condition, mutex, clock, until));
}

EXPORT int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
    struct io_call call;

    begin(&call, condition);
    return finish_on(&call, condition, mutex, NEXT(cnd_wait)(condition, mutex));
}

EXPORT int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *until)
{
    struct io_call call;

    begin(&call, condition);
    return finish_on(&call, condition, mutex, NEXT(cnd_timedwait)(condition, mutex, until));
}

EXPORT int cnd_signal(cnd_t *condition)
{
    wakers_signal(condition);
    return NEXT(cnd_signal)(condition);
}

EXPORT int cnd_broadcast(cnd_t *condition)
{
    wakers_signal(condition);
    return NEXT(cnd_broadcast)(condition);
}
