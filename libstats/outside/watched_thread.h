/* One thread under a wall clock. */
#pragma once

#include "outside/wall_clock.h"

enum {
    KEPT_CALLS = 4,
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
    bool is_queued;
    bool is_woken;   /* and still waits for a CPU */
    uint64_t ran_ns; /* since a look last found it running */

    struct perf_event event;
    ais_id computing; /* the row of its latest CPU sample */
    uint64_t computed_ns;
    int64_t unsampled_ns; /* the scheduler's count of its CPU time, less the event's samples */
    uint64_t blocks;      /* since a blocking call last got that time */

    /* Its latest waits, by which it is known to be in one while it is runnable. */
    struct recent_call {
        ais_id row;
        bool is_storage;
        struct footprint footprint;
    } calls[KEPT_CALLS];
    uint64_t spent_system_ns; /* before its first call on storage, or given to such calls */

    /* A script's frames cannot be had from a copy of the stack, so looks sample its CPU time. */
    struct script_samples {
        unsigned confidence; /* 0 unless it runs a script; else how many looks may yet find none */
        bool has_base;
        uint32_t base;    /* the native frames that start the script */
        uint32_t latest;  /* the stack at the last look */
        unsigned repeats; /* of that stack */
        uint32_t whole;   /* the same with its native frames, once it has stood still; or 0 */
    } script;
    int64_t spare_slices; /* its slices less its switches, while it is off the CPU */

    bool awaits_lock;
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

/* Puts in the ledger all that is known. If it was asleep, it is taken to have slept until then. */
void thread_settle(struct wall_clock *clock, struct watched_thread *thread, uint64_t until_ns);
