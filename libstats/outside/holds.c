#include "outside/holds.h"

#include <string.h>
#include <sys/syscall.h>

#include "base/index.h"

enum {
    TRIES = 3,
    KEPT_LOCKS = 16,
};

/* One reading serves all of a lock's waiters. */
struct hold {
    uint64_t futex;
    const char *lock;
    const struct task *holder; /* NULL if there is none, or it is not known */
};

static void note_holder(struct watched_thread *waiter, int holder_tid, uint64_t now_ns)
{
    if (holder_tid != waiter->holder_tid)
        waiter->held_since_ns = now_ns;
    waiter->holder_tid = holder_tid;
}

void holds_note_wait(struct watched_thread *thread, const struct sighting *sighting,
                     uint64_t now_ns)
{
    thread->awaits_lock = sighting->call.number == SYS_futex &&
                          (sighting->cause == AIS_TIME_LOCK || sighting->cause == AIS_TIME_GIL);
    thread->lock_call = sighting->call;
    note_holder(thread, thread->awaits_lock ? sighting->holder_tid : 0, now_ns);
}

static struct watched_thread *thread_of(const struct wall_clock *clock, const struct task *task)
{
    return &clock->threads[task - clock->subject.tasks];
}

static struct hold read_lock(struct wall_clock *clock, const struct watched_thread *waiter)
{
    static const struct raw_stack no_stack;
    struct sighting lock = {.call = waiter->lock_call};

    sight_futex(&clock->subject, task_of(clock, waiter), &no_stack, &lock);
    return (struct hold){lock.call.arguments[0], lock.object,
                         subject_task(&clock->subject, lock.holder_tid)};
}

/* A lock changes hands while its waiters sleep, so its holder is seen between two readings of it.
 */
static struct hold read_hold(struct wall_clock *clock, const struct watched_thread *waiter)
{
    struct hold hold = read_lock(clock, waiter);

    for (int i = 0; i < TRIES && hold.holder && hold.holder != task_of(clock, waiter); i++) {
        const struct task *holder = hold.holder;

        if (!thread_look(clock, thread_of(clock, holder)))
            break;
        hold = thread_of(clock, holder)->is_idle ? hold : read_lock(clock, waiter);
        if (hold.holder == holder)
            return hold;
    }
    return (struct hold){hold.futex};
}

/* 0 for one that has only just got the lock. */
static ais_id row_of_holder(struct wall_clock *clock, const struct hold *hold,
                            const struct watched_thread *waiter, uint64_t now_ns)
{
    const struct watched_thread *holder = thread_of(clock, hold->holder);

    if (holder->is_asleep || holder->is_woken) {
        ais_id row = account_of(clock, holder)->wait.sample;
        const struct ais_sample *wait = ais_profile_row(clock->ledger.rows, AIS_SAMPLES, row);

        return wait && strcmp(wait->object, hold->lock) != 0 ? row : 0;
    }
    /* A sample of the kernel's may be from before it took the lock. */
    return holder->computed_ns > (holder->script.confidence ? now_ns : waiter->held_since_ns)
               ? holder->computing
               : ledger_row(&clock->ledger, holder->account, 0, NULL);
}

void holds_look(struct wall_clock *clock, uint64_t now_ns)
{
    struct hold holds[KEPT_LOCKS] = {0};

    for (size_t i = 0; i < clock->subject.count; i++) {
        struct watched_thread *waiter = &clock->threads[i];
        uint64_t futex = waiter->lock_call.arguments[0];
        struct hold *hold = &holds[hash_mix(0, futex) % KEPT_LOCKS];

        if (!waiter->awaits_lock || !waiter->is_asleep)
            continue;
        if (hold->futex != futex)
            *hold = read_hold(clock, waiter);
        if (!hold->holder || hold->holder == task_of(clock, waiter))
            continue;
        note_holder(waiter, hold->holder->inner_tid, now_ns);
        ledger_add_hold(&clock->ledger, hold->lock, row_of_holder(clock, hold, waiter, now_ns),
                        now_ns - clock->looked_ns, now_ns + clock->epoch_ns);
    }
}
