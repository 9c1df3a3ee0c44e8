/*
 * Mutexes, rwlocks and once. A look at the word that glibc will test tells whether the call may
 * block; if not, the wrapper jumps on. Unlocking is not wrapped.
 */
#include <errno.h>
#include <pthread.h>
#include <threads.h>

#include "calls/wait.h"
#include "platform/memory.h"
#include "platform/next.h"
#include "python/locks.h"
#include "python/python.h"

#if !__GLIBC_PREREQ(2, 30)
int pthread_mutex_clocklock(pthread_mutex_t *, clockid_t, const struct timespec *);
int pthread_rwlock_clockrdlock(pthread_rwlock_t *, clockid_t, const struct timespec *);
int pthread_rwlock_clockwrlock(pthread_rwlock_t *, clockid_t, const struct timespec *);
#endif

/* From glibc. */
enum {
    MUTEX_ROBUST = 16,
    MUTEX_INHERITS_PRIORITY = 32,
    MUTEX_HAS_CEILING = 64,
    MUTEX_STATE_BELOW_CEILING = 3,
    RWLOCK_WRITE_PHASE = 1,
    RWLOCK_WRITE_LOCKED = 2,
    ONCE_IN_PROGRESS = 1,
};

enum {
    /* A robust mutex whose owner has died holds a larger number in its place. */
    THREAD_ID_LIMIT = 1 << 22,
};

/* The last that this thread had to wait for. */
static __thread const pthread_mutex_t *contended;

static uint32_t as_holder(int tid)
{
    return tid > 0 && tid <= THREAD_ID_LIMIT ? tid : 0;
}

static uint32_t holder_at(uintptr_t address)
{
    int tid;

    return memory_read(&tid, address, sizeof(tid)) ? as_holder(tid) : 0;
}

static uint32_t mutex_holder(uintptr_t mutex)
{
    return holder_at(mutex + offsetof(pthread_mutex_t, __data.__owner));
}

static uint32_t rwlock_holder(uintptr_t rwlock)
{
    return holder_at(rwlock + offsetof(pthread_rwlock_t, __data.__cur_writer));
}

static void begin_lock(struct io_call *call, const char *sort, const void *lock, const int *holder,
                       holder_lookup *lookup, uintptr_t caller)
{
    if (!wait_admit(call, caller))
        return;
    wait_take_stack(call);
    holders_refresh_if_due();

    rprof_ref object = wait_object_at(sort, lock, (uintptr_t)holder - (uintptr_t)lock);

    holders_await((uintptr_t)lock, lookup, object, as_holder(rprof_load(holder)));
    wait_start(call, RPROF_TIME_LOCK, object);
}

static void begin_mutex(struct io_call *call, const pthread_mutex_t *mutex, uintptr_t caller)
{
    call->generation = 0;
    if (python_absent || !python_is_gil(mutex)) {
        begin_lock(call, "mutex", mutex, &mutex->__data.__owner, mutex_holder, caller);
    } else if (!python_is_finalizing() && wait_admit(call, caller)) {
        wait_take_stack(call);
        wait_start(call, RPROF_TIME_GIL, wait_object((struct object){RPROF_OBJECT_NAMED, "GIL"}));
    }
}

/* Not if the thread holds it and it is recursive, or will refuse. A plain one hangs. */
ALWAYS_INLINE bool may_block(const pthread_mutex_t *mutex)
{
    int word = rprof_load(&mutex->__data.__lock), kind = mutex->__data.__kind;
    int type = kind & (PTHREAD_MUTEX_RECURSIVE | PTHREAD_MUTEX_ERRORCHECK);

    if (!(kind & MUTEX_HAS_CEILING ? word & MUTEX_STATE_BELOW_CEILING : word))
        return false;
    return rprof_load(&mutex->__data.__owner) != (int)this_thread.tid ||
           (type != PTHREAD_MUTEX_RECURSIVE && type != PTHREAD_MUTEX_ERRORCHECK);
}

/*
 * A mutex that is fought over is often lost between the look and glibc's attempt, which would be a
 * wait unseen. Trying it closes that gap, but for the special kinds it is not the same as locking.
 */
static __attribute__((noinline)) int lock_with_care(pthread_mutex_t *mutex, uintptr_t caller)
{
    struct io_call call;

    if (!may_block(mutex)) {
        if (mutex->__data.__kind & (MUTEX_ROBUST | MUTEX_INHERITS_PRIORITY | MUTEX_HAS_CEILING) ||
            rprof_load(&mutex->__data.__owner) == (int)this_thread.tid)
            return NEXT(pthread_mutex_lock)(mutex);
        if (NEXT(pthread_mutex_trylock)(mutex) == 0)
            return 0;
    }
    contended = mutex;
    begin_mutex(&call, mutex, caller);

    int error = NEXT(pthread_mutex_lock)(mutex);

    wait_end_holding(&call, mutex);
    return error;
}

/* NEXT() would cost this wrapper a stack frame. */
static int (*next_mutex_lock)(pthread_mutex_t *);

static COLD int find_and_lock(pthread_mutex_t *mutex)
{
    rprof_store(&next_mutex_lock, NEXT(pthread_mutex_lock));
    return NEXT(pthread_mutex_lock)(mutex);
}

EXPORT HOT int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (unlikely(rprof_load(&mutex->__data.__lock) || mutex == contended))
        return lock_with_care(mutex, CALLER);

    int (*next)(pthread_mutex_t *) = rprof_load(&next_mutex_lock);

    return likely(next) ? next(mutex) : find_and_lock(mutex);
}

ALWAYS_INLINE void begin_if_taken(struct io_call *call, const void *mutex)
{
    call->generation = 0;
    if (unlikely(may_block(mutex)))
        begin_mutex(call, mutex, CALLER);
}

ALWAYS_INLINE int finish(struct io_call *call, const void *lock, int result)
{
    if (unlikely(call->generation))
        wait_end_holding(call, lock);
    return result;
}

EXPORT int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *until)
{
    struct io_call call;

    begin_if_taken(&call, mutex);
    return finish(&call, mutex, NEXT(pthread_mutex_timedlock)(mutex, until));
}

EXPORT int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                   const struct timespec *until)
{
    struct io_call call;

    begin_if_taken(&call, mutex);
    return finish(&call, mutex, NEXT(pthread_mutex_clocklock)(mutex, clock, until));
}

EXPORT int mtx_lock(mtx_t *mutex)
{
    struct io_call call;

    begin_if_taken(&call, mutex);
    return finish(&call, mutex, NEXT(mtx_lock)(mutex));
}

EXPORT int mtx_timedlock(mtx_t *mutex, const struct timespec *until)
{
    struct io_call call;

    begin_if_taken(&call, mutex);
    return finish(&call, mutex, NEXT(mtx_timedlock)(mutex, until));
}

/* The bits of an rwlock's word that keep each side out. */
enum obstacles {
    TO_READER = RWLOCK_WRITE_LOCKED,
    TO_WRITER = ~RWLOCK_WRITE_PHASE,
};

ALWAYS_INLINE void begin_rwlock(struct io_call *call, const pthread_rwlock_t *rwlock,
                                enum obstacles obstacles)
{
    call->generation = 0;
    if (unlikely(rprof_load(&rwlock->__data.__readers) & obstacles))
        begin_lock(call, "rwlock", rwlock, &rwlock->__data.__cur_writer, rwlock_holder, CALLER);
}

/* Out of line, so that the two commonest need no stack frame. */
static __attribute__((noinline)) int
wait_for_rwlock(pthread_rwlock_t *rwlock, int (*next)(pthread_rwlock_t *), uintptr_t caller)
{
    struct io_call call;

    begin_lock(&call, "rwlock", rwlock, &rwlock->__data.__cur_writer, rwlock_holder, caller);
    return finish(&call, rwlock, next(rwlock));
}

EXPORT int pthread_rwlock_rdlock(pthread_rwlock_t *rwlock)
{
    if (unlikely(rprof_load(&rwlock->__data.__readers) & TO_READER))
        return wait_for_rwlock(rwlock, NEXT(pthread_rwlock_rdlock), CALLER);
    return NEXT(pthread_rwlock_rdlock)(rwlock);
}

EXPORT int pthread_rwlock_wrlock(pthread_rwlock_t *rwlock)
{
    if (unlikely(rprof_load(&rwlock->__data.__readers) & TO_WRITER))
        return wait_for_rwlock(rwlock, NEXT(pthread_rwlock_wrlock), CALLER);
    return NEXT(pthread_rwlock_wrlock)(rwlock);
}

EXPORT int pthread_rwlock_timedrdlock(pthread_rwlock_t *rwlock, const struct timespec *until)
{
    struct io_call call;

    begin_rwlock(&call, rwlock, TO_READER);
    return finish(&call, rwlock, NEXT(pthread_rwlock_timedrdlock)(rwlock, until));
}

EXPORT int pthread_rwlock_timedwrlock(pthread_rwlock_t *rwlock, const struct timespec *until)
{
    struct io_call call;

    begin_rwlock(&call, rwlock, TO_WRITER);
    return finish(&call, rwlock, NEXT(pthread_rwlock_timedwrlock)(rwlock, until));
}

EXPORT int pthread_rwlock_clockrdlock(pthread_rwlock_t *rwlock, clockid_t clock,
                                      const struct timespec *until)
{
    struct io_call call;

    begin_rwlock(&call, rwlock, TO_READER);
    return finish(&call, rwlock, NEXT(pthread_rwlock_clockrdlock)(rwlock, clock, until));
}

EXPORT int pthread_rwlock_clockwrlock(pthread_rwlock_t *rwlock, clockid_t clock,
                                      const struct timespec *until)
{
    struct io_call call;

    begin_rwlock(&call, rwlock, TO_WRITER);
    return finish(&call, rwlock, NEXT(pthread_rwlock_clockwrlock)(rwlock, clock, until));
}

/* The thread that runs the routine is not waiting. */
ALWAYS_INLINE void begin_once(struct io_call *call, const int *word)
{
    call->generation = 0;
    if (unlikely(rprof_load(word) & ONCE_IN_PROGRESS))
        wait_begin_at(call, RPROF_TIME_LOCK, "once", word, CALLER);
}

EXPORT int pthread_once(pthread_once_t *once, void (*routine)(void))
{
    struct io_call call;

    begin_once(&call, once);
    return finish(&call, once, NEXT(pthread_once)(once, routine));
}

EXPORT void call_once(once_flag *once, void (*routine)(void))
{
    struct io_call call;

    begin_once(&call, &once->__data);
    NEXT(call_once)(once, routine);
    finish(&call, once, 0);
}
