/* A new thread joins before its first instruction, so that it is sampled even if it does no I/O. */
#include "lifecycle/threads.h"

#include <limits.h>
#include <pthread.h>
#include <threads.h>

#include "calls/call.h"
#include "lifecycle/attach.h"
#include "platform/clock.h"
#include "platform/kernel.h"
#include "platform/next.h"
#include "signals/tick_signal.h"

enum {
    KEYS_WITHOUT_MALLOC = 32,
    STARTS_PER_BLOCK = 160,
};

/* What a thread is to run, on its way from the creator. */
struct start {
    void *routine;
    void *argument;
    bool taken;
};

struct start_block {
    struct start_block *next;
    struct start starts[STARTS_PER_BLOCK];
};

static struct start_block *start_blocks;
static pthread_key_t end_key;
static bool has_end_key;
static int threads_alive; /* with those that are on their way */

static int count_threads(int change)
{
    return __atomic_add_fetch(&threads_alive, change, __ATOMIC_RELAXED);
}

/*
 * Waits for the last round of destructors: those of the program may do I/O. The last thread stays
 * measured, as it goes on to run the exit handlers and to flush the streams.
 */
static void thread_ends(void *round)
{
    if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(end_key, (void *)((uintptr_t)round + 1));
    else if (count_threads(-1) > 0)
        attach_thread_ends();
}

void threads_prepare(void)
{
    has_end_key = pthread_key_create(&end_key, thread_ends) == 0 && end_key < KEYS_WITHOUT_MALLOC;
}

void threads_process_starts(void)
{
    threads_alive = 0;
}

void threads_watch_for_end(void)
{
    static __thread bool watching; /* a forked child inherits the key's value */

    if (has_end_key && !watching)
        pthread_setspecific(end_key, (void *)1);
    watching = true;
    count_threads(1);
}

static struct start_block *block_at(struct start_block **link)
{
    struct start_block *block = rprof_acquire(link);

    if (block)
        return block;

    struct start_block *fresh = kernel_map(sizeof(*fresh));

    if (!fresh ||
        __atomic_compare_exchange_n(link, &block, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return fresh;
    kernel_unmap(fresh, sizeof(*fresh));
    return block;
}

static struct start *start_take(void *routine, void *argument)
{
    if (!agent_active())
        return NULL;
    /* Later, their descriptors could take the number that another thread expects. */
    clock_trusts_counter();
    io_before_thread();
    for (struct start_block *block = block_at(&start_blocks); block;
         block = block_at(&block->next)) {
        for (struct start *start = block->starts; start < block->starts + STARTS_PER_BLOCK;
             start++) {
            if (rprof_load(&start->taken) ||
                __atomic_exchange_n(&start->taken, true, __ATOMIC_ACQUIRE))
                continue;
            start->routine = routine;
            start->argument = argument;
            count_threads(1);
            return start;
        }
    }
    return NULL;
}

static void start_free(struct start *start)
{
    count_threads(-1);
    rprof_release(&start->taken, false);
}

static struct start join(struct start *start)
{
    struct start copy = {start->routine, start->argument};

    agent_active();
    start_free(start);
    return copy;
}

/* These two end in tail calls, and so leave no frame on the thread's stack. */
static void *run_posix_thread(void *argument)
{
    struct start start = join(argument);

    return ((void *(*)(void *))start.routine)(start.argument);
}

static int run_c11_thread(void *argument)
{
    struct start start = join(argument);

    return ((thrd_start_t)start.routine)(start.argument);
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument)
{
    struct start *start = start_take(routine, argument);

    if (!start)
        return NEXT(pthread_create)(thread, attributes, routine, argument);

    tick_signal_reveal_mask();

    int error = NEXT(pthread_create)(thread, attributes, run_posix_thread, start);

    tick_signal_conceal_mask();
    if (error)
        start_free(start);
    return error;
}

EXPORT int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    struct start *start = start_take(routine, argument);

    if (!start)
        return NEXT(thrd_create)(thread, routine, argument);

    tick_signal_reveal_mask();

    int result = NEXT(thrd_create)(thread, run_c11_thread, start);

    tick_signal_conceal_mask();
    if (result != thrd_success)
        start_free(start);
    return result;
}
