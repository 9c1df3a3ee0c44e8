/* POSIX semaphores, of which Python makes its locks, and System V's semaphores and messages. */
#include <semaphore.h>
#include <sys/msg.h>
#include <sys/sem.h>

#include "calls/wait.h"
#include "calls/wakers.h"
#include "platform/next.h"
#include "python/locks.h"
#include "python/python.h"

#if !__GLIBC_PREREQ(2, 30)
int sem_clockwait(sem_t *, clockid_t, const struct timespec *);
#endif

static bool is_python_lock(const sem_t *semaphore, uintptr_t caller)
{
    return !python_absent && python_is_lock(semaphore, caller);
}

static rprof_ref named(const char *name)
{
    return wait_object((struct object){RPROF_OBJECT_NAMED, name});
}

static rprof_ref numbered(const char *sort, uint32_t number)
{
    return wait_object((struct object){RPROF_OBJECT_NUMBERED, sort, number});
}

static void start_python_wait(struct io_call *call, const sem_t *semaphore)
{
    uint32_t holder = python_lock_holder((uintptr_t)semaphore);
    rprof_ref object;

    switch (python_wait_for(semaphore, call->stack)) {
    case PYTHON_LOCK:
        object = wait_object_at("Python lock", semaphore, 0);
        holders_await((uintptr_t)semaphore, python_lock_holder, object, holder);
        wait_start(call, RPROF_TIME_LOCK, object);
        break;
    case PYTHON_UNNAMED_LOCK:
        wait_start(call, RPROF_TIME_LOCK, named("Python lock"));
        break;
    case PYTHON_JOIN:
        object = holder ? numbered("thread", holder) : named("thread");
        holders_await(0, NULL, object, holder);
        wait_start(call, RPROF_TIME_THREAD, object);
        break;
    case PYTHON_CONDITION:
        wait_start(call, RPROF_TIME_THREAD, named("Python condition"));
        break;
    }
}

static void begin(struct io_call *call, const sem_t *semaphore, uintptr_t caller)
{
    /* glibc keeps the value in the first word. */
    const uint32_t __attribute__((may_alias)) *value = (const uint32_t *)semaphore;

    call->generation = 0;
    call->caller = caller;
    if (rprof_load(value) || !wait_admit(call, caller))
        return;
    wait_take_stack(call);
    holders_refresh_if_due();
    wakers_expect(semaphore);
    if (is_python_lock(semaphore, caller))
        start_python_wait(call, semaphore);
    else
        wait_start(call, RPROF_TIME_THREAD, wait_object_at("semaphore", semaphore, 0));
}

static int finish(struct io_call *call, const sem_t *semaphore, int result)
{
    bool is_lock = !call->generation || call->interface == RPROF_TIME_LOCK;

    if (result == 0 && is_lock && is_python_lock(semaphore, call->caller))
        python_note_owner((uintptr_t)semaphore);
    if (!is_lock)
        wakers_find(call, semaphore, result == 0);
    wait_end_holding(call, semaphore);
    return result;
}

EXPORT int sem_post(sem_t *semaphore)
{
    wakers_signal(semaphore);
    return NEXT(sem_post)(semaphore);
}

EXPORT int sem_trywait(sem_t *semaphore)
{
    int result = NEXT(sem_trywait)(semaphore);

    if (result == 0 && is_python_lock(semaphore, CALLER))
        python_note_owner((uintptr_t)semaphore);
    return result;
}

EXPORT int sem_wait(sem_t *semaphore)
{
    struct io_call call;

    begin(&call, semaphore, CALLER);
    return finish(&call, semaphore, NEXT(sem_wait)(semaphore));
}

EXPORT int sem_timedwait(sem_t *semaphore, const struct timespec *until)
{
    struct io_call call;

    begin(&call, semaphore, CALLER);
    return finish(&call, semaphore, NEXT(sem_timedwait)(semaphore, until));
}

EXPORT int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *until)
{
    struct io_call call;

    begin(&call, semaphore, CALLER);
    return finish(&call, semaphore, NEXT(sem_clockwait)(semaphore, clock, until));
}

ALWAYS_INLINE void begin_system_v(struct io_call *call, const char *sort, int id, int flags)
{
    call->generation = 0;
    if (!(flags & IPC_NOWAIT))
        wait_begin(call, RPROF_TIME_THREAD, numbered(sort, id), CALLER);
}

static long finish_system_v(struct io_call *call, long result)
{
    wait_end_holding(call, NULL);
    return result;
}

/* Whether the operations can block is not known without reading them, from what may be no memory.
 */
EXPORT int semop(int id, struct sembuf *operations, size_t count)
{
    struct io_call call;

    begin_system_v(&call, "semaphore set", id, 0);
    return (int)finish_system_v(&call, NEXT(semop)(id, operations, count));
}

EXPORT int semtimedop(int id, struct sembuf *operations, size_t count, const struct timespec *time)
{
    struct io_call call;

    begin_system_v(&call, "semaphore set", id, 0);
    return (int)finish_system_v(&call, NEXT(semtimedop)(id, operations, count, time));
}

EXPORT ssize_t msgrcv(int id, void *message, size_t bytes, long type, int flags)
{
    struct io_call call;

    begin_system_v(&call, "message queue", id, flags);
    return finish_system_v(&call, NEXT(msgrcv)(id, message, bytes, type, flags));
}

EXPORT int msgsnd(int id, const void *message, size_t bytes, int flags)
{
    struct io_call call;

    begin_system_v(&call, "message queue", id, flags);
    return (int)finish_system_v(&call, NEXT(msgsnd)(id, message, bytes, flags));
}
