/* One thread under a wall clock. */
#pragma once

#include "outside/wall_clock.h"

enum {
    KEPT_FOOTPRINTS = 2,
};

struct watched_thread {
    uint32_t account;
    struct task_times times;
    uint64_t counted_ns; /* on CLOCK_MONOTONIC: its time up to here has been divided */
    bool is_asleep;      /* at that instant */
    bool is_idle;        /* and it had not run since the look before */
    bool was_looked_at;  /* in the first round of this look */
    bool was_refused;
    struct wrapped_thread wrapped;

    /* Time that no sample has taken yet. The scheduler's counts lag, so two can be negative. */
    int64_t waited_ns;
    int64_t missing_ns; /* while it never blocked: that lag, or time that a hypervisor stole */
    uint64_t preempted_ns;
    uint64_t ran_ns; /* since a look last found it running */

    struct perf_event event;
    ais_id computing; /* the row of its latest CPU sample */
    uint64_t computed_ns;

    /* For where the kernel's time is not sampled. */
    struct footprint footprints[KEPT_FOOTPRINTS]; /* of its calls on storage, the latest first */
    uint64_t spent_system_ns; /* before the first of them, or given to them since */

    /* While it waits for a lock that has a holder. */
    struct task_call lock_call;
    int holder_tid;
    uint64_t held_since_ns;
};

static inline struct task *task_of(const struct wall_clock *clock,
                                   const struct watched_thread *thread)
{
    return &clock->subject.tasks[thread - clock->threads];
}

static inline struct account *account_of(const struct wall_clock *clock,
                                         const struct watched_thread *thread)
{
    return ledger_account(&clock->ledger, thread->account);
}

/* False if it has ended. */
bool thread_look(struct wall_clock *clock, struct watched_thread *thread);

/* Takes the kernel's samples. */
void thread_drain(struct wall_clock *clock, struct watched_thread *thread);

/* Charges the time since the last look to the holder of the lock that it waits for. */
void thread_add_hold(struct wall_clock *clock, struct watched_thread *waiter, uint64_t now_ns);

/* Puts in the ledger all that is known up to the last look. */
void thread_settle(struct wall_clock *clock, struct watched_thread *thread);
