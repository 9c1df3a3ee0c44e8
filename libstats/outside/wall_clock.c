#include "outside/wall_clock.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/clocks.h"
#include "base/counts.h"
#include "outside/permissions.h"
#include "proc/proc.h"

/* A thread gets a perf event, whose buffer is scarce, once it has computed this long. */
#define NOTABLE_CPU MILLISECOND

struct watched_thread {
    uint32_t account;
    struct task_times times;
    uint64_t counted_ns; /* on CLOCK_MONOTONIC: its time up to here has been divided */
    bool is_asleep;      /* at that instant */
    bool is_idle;        /* and it had not run since the look before */
    bool was_looked_at;  /* in the first round of this look */
    bool was_refused;

    /* Time that no sample has taken yet. The scheduler's counts lag, so these can be negative. */
    int64_t waited_ns;
    int64_t missing_ns; /* while it never blocked: that lag, or time that a hypervisor stole */
    uint64_t preempted_ns;

    struct perf_event event;
    ais_id computing; /* the row of its latest CPU sample */
    uint64_t computed_ns;

    /* While it waits for a lock that has a holder. */
    struct task_call lock_call;
    int holder_tid;
    uint64_t held_since_ns;
};

struct wall_clock *wall_clock_new(int pid, struct symbolizer *symbolizer, uint64_t born_ns)
{
    struct wall_clock *clock = calloc(1, sizeof(*clock));

    if (!clock)
        return NULL;
    clock->subject = (struct subject){pid, profile_new(), symbolizer};
    clock->born_ns = born_ns;
    clock_getcpuclockid(pid, &clock->cpu_clock);
    if (ledger_open(&clock->ledger) && clock->subject.profile)
        return clock;
    wall_clock_free(clock);
    return NULL;
}

void wall_clock_free(struct wall_clock *clock)
{
    if (!clock)
        return;
    for (size_t i = 0; i < clock->subject.count; i++)
        perf_event_stop(&clock->events, &clock->threads[i].event);
    subject_close(&clock->subject);
    ais_profile_free(clock->subject.profile);
    ledger_close(&clock->ledger);
    free(clock->subject.tasks);
    free(clock->threads);
    free(clock);
}

static struct task *task_of(const struct wall_clock *clock, const struct watched_thread *thread)
{
    return &clock->subject.tasks[thread - clock->threads];
}

static struct account *account_of(const struct wall_clock *clock,
                                  const struct watched_thread *thread)
{
    return ledger_account(&clock->ledger, thread->account);
}

static uint64_t take_positive(int64_t *time_ns)
{
    int64_t taken_ns = *time_ns > 0 ? *time_ns : 0;

    *time_ns -= taken_ns;
    return (uint64_t)taken_ns;
}

/* A thread is preempted where it computes. */
static void place_preemptions(struct wall_clock *clock, struct watched_thread *thread, ais_id row)
{
    if (thread->preempted_ns)
        ledger_add_waiting(&clock->ledger, ledger_queue_row(&clock->ledger, row),
                           thread->preempted_ns, thread->counted_ns + clock->epoch_ns);
    thread->preempted_ns = 0;
}

static ais_id unsampled_row(struct wall_clock *clock, const struct watched_thread *thread)
{
    return ledger_row(&clock->ledger, thread->account, 0, NULL);
}

struct drain {
    struct wall_clock *clock;
    struct watched_thread *thread;
    uint64_t now_ns;
};

static void take_cpu_sample(const struct perf_sample *sample, void *context)
{
    const struct drain *drain = context;
    struct wall_clock *clock = drain->clock;
    struct watched_thread *thread = drain->thread;
    struct task_call call = {NO_SYSTEM_CALL, {sample->first_argument}};
    struct sighting sighting;
    struct raw_stack raw;

    unwind_copy(&clock->subject, sample->at, sample->stack, sample->stack_bytes, &raw);

    uint32_t stack = stacks_add(&clock->ledger.stacks, &clock->subject, &raw);

    if (sample->in_system_call)
        call.number = call_sites_number(&clock->sites, &clock->subject, stack, sample->at.pc);

    bool is_io = sight_storage_call(&clock->subject, task_of(clock, thread)->tid, &call, &sighting);

    thread->computing =
        ledger_row(&clock->ledger, thread->account, stack, is_io ? &sighting : NULL);
    thread->computed_ns = drain->now_ns;
    ledger_add_cpu(&clock->ledger, thread->computing, PERF_INTERVAL_NS,
                   drain->now_ns + clock->epoch_ns);
    place_preemptions(clock, thread, thread->computing);
}

static void drain_thread(struct wall_clock *clock, struct watched_thread *thread)
{
    if (thread->event.pages)
        perf_event_drain(&clock->events, &thread->event, &clock->subject.code, take_cpu_sample,
                         &(struct drain){clock, thread, now_on(CLOCK_MONOTONIC)});
}

void wall_clock_drain(struct wall_clock *clock)
{
    for (size_t i = 0; i < clock->subject.count; i++)
        drain_thread(clock, &clock->threads[i]);
}

/* For a thread that is known not to have run until then. */
static void sleep_until(struct wall_clock *clock, struct watched_thread *thread, uint64_t until_ns)
{
    if (!thread->is_asleep || until_ns <= thread->counted_ns)
        return;
    account_of(clock, thread)->thread_ns += until_ns - thread->counted_ns;
    ledger_extend_wait(&clock->ledger, thread->account, until_ns - thread->counted_ns,
                       until_ns + clock->epoch_ns);
    thread->counted_ns = until_ns;
}

/* What a look has read of one thread. */
struct reading {
    struct task task;
    struct task_times times;
    uint64_t now_ns;
};

/* As with the agent, a wait includes the time in the run queue at its end. */
static void divide_time(struct wall_clock *clock, struct watched_thread *thread,
                        const struct reading *now)
{
    const struct task *before = task_of(clock, thread);
    struct account *account = account_of(clock, thread);
    uint64_t time_ns = count_difference(now->now_ns, thread->counted_ns);
    uint64_t cpu_ns = count_difference(now->times.cpu_ns, thread->times.cpu_ns);
    uint64_t queued_ns = count_difference(now->times.queued_ns, thread->times.queued_ns);
    uint64_t preemptions = count_difference(now->task.preemptions, before->preemptions);
    uint64_t blocks =
        count_difference(count_difference(now->task.switches, before->switches), preemptions);
    /* It may have been preempted before the last look, and be served only now. */
    uint64_t turns = preemptions + (before->state == AIS_THREAD_RUNNING && thread->missing_ns > 0);
    uint64_t wakes = blocks + (thread->is_asleep || before->state != AIS_THREAD_RUNNING);
    uint64_t preempted_ns = wakes ? count_scaled(queued_ns, turns, turns + wakes) : queued_ns;
    int64_t rest_ns = (int64_t)(time_ns - cpu_ns - preempted_ns);

    account->thread_ns += time_ns;
    account->cpu_ns += cpu_ns;
    thread->preempted_ns += preempted_ns;
    if (!wakes) {
        thread->missing_ns += rest_ns;
        return;
    }

    int64_t most_lag_ns = (int64_t)(cpu_ns + queued_ns);

    thread->waited_ns +=
        rest_ns + (thread->missing_ns < most_lag_ns ? thread->missing_ns : most_lag_ns);
    thread->missing_ns = 0;
    if (!blocks && thread->is_asleep) {
        uint64_t last_part_ns = take_positive(&thread->waited_ns);

        ledger_extend_wait(&clock->ledger, thread->account, last_part_ns,
                           thread->counted_ns + last_part_ns + clock->epoch_ns);
    }
}

/* The kernel gives a call and its registers at once, but the stack and the file come later. */
static ais_id row_of_wait(struct wall_clock *clock, const struct watched_thread *thread,
                          struct sighting *sighting, struct raw_stack *raw, bool has_moved)
{
    int tid = task_of(clock, thread)->tid;
    ais_id row = has_moved ? call_sites_row(&clock->sites, tid, &sighting->call) : 0;

    if (row)
        return row;
    if (has_moved && raw->count) {
        raw->count = !raw->frames[0].script;
        raw->marker = MARKER_INCOMPLETE;
    }

    uint32_t stack = stacks_add(&clock->ledger.stacks, &clock->subject, raw);

    row = ledger_row(&clock->ledger, thread->account, stack, sighting);
    if (!has_moved && stack)
        call_sites_note(&clock->sites, tid, &sighting->call, stack, row);
    return row;
}

static void note_holder(struct watched_thread *thread, const struct sighting *sighting,
                        uint64_t now_ns)
{
    bool is_lock = sighting->cause == AIS_TIME_LOCK || sighting->cause == AIS_TIME_GIL;
    int holder_tid = is_lock ? sighting->holder_tid : 0;

    if (holder_tid != thread->holder_tid)
        thread->held_since_ns = now_ns;
    thread->holder_tid = holder_tid;
    thread->lock_call = sighting->call;
}

/* False if it has ended. */
static bool look_at_thread(struct wall_clock *clock, struct watched_thread *thread)
{
    struct task *task = task_of(clock, thread);
    int pid = clock->subject.pid;
    struct task_times before;
    struct sighting sighting;
    struct raw_stack raw;
    struct reading now;

    if (!task_times(pid, task->tid, &before))
        return false;
    thread->is_idle = thread->is_asleep && before.slices == thread->times.slices &&
                      before.cpu_ns == thread->times.cpu_ns;
    if (thread->is_idle)
        return true;
    sleep_until(clock, thread, clock->looked_ns);

    int error = subject_sight(&clock->subject, task, &raw, &sighting);

    now.times = before;
    if (error != EAGAIN && !task_times(pid, task->tid, &now.times))
        return false;
    now.now_ns = now_on(CLOCK_MONOTONIC);
    if (!task_read(pid, task->tid, &now.task))
        return false;
    divide_time(clock, thread, &now);

    bool is_refused = error == EPERM || error == EACCES;
    bool has_moved = now.times.slices != before.slices;
    bool is_blocked = !error || (is_refused && now.task.state != AIS_THREAD_RUNNING);

    if (now.task.state == AIS_THREAD_STOPPED && !has_moved)
        sighting = (struct sighting){AIS_TIME_UNKNOWN, "stopped"};
    if (is_blocked)
        ledger_begin_wait(&clock->ledger, row_of_wait(clock, thread, &sighting, &raw, has_moved),
                          take_positive(&thread->waited_ns), now.now_ns + clock->epoch_ns);
    note_holder(thread, &sighting, now.now_ns);
    if (is_refused && !thread->was_refused && !proc_is_ending(pid)) {
        thread->was_refused = true;
        clock->refusals++;
    }
    *task = now.task;
    thread->times = now.times;
    thread->counted_ns = now.now_ns;
    thread->is_asleep = is_blocked && !has_moved;
    memcpy(account_of(clock, thread)->name, task->name, sizeof(task->name));
    if (account_of(clock, thread)->cpu_ns >= NOTABLE_CPU || !is_blocked)
        perf_event_start(&clock->events, &thread->event, pid, task->tid);
    return true;
}

static void settle(struct wall_clock *clock, struct watched_thread *thread)
{
    drain_thread(clock, thread);
    sleep_until(clock, thread, clock->looked_ns);
    if (thread->preempted_ns)
        place_preemptions(clock, thread, thread->computing ?: unsampled_row(clock, thread));
}

static void forget_thread(struct wall_clock *clock, size_t place)
{
    struct watched_thread *thread = &clock->threads[place];
    size_t later = clock->subject.count - place - 1;

    settle(clock, thread);
    perf_event_stop(&clock->events, &thread->event);
    account_of(clock, thread)->ended_ns = thread->counted_ns + clock->epoch_ns;
    memmove(thread, thread + 1, later * sizeof(*thread));
    memmove(task_of(clock, thread), task_of(clock, thread + 1), later * sizeof(struct task));
    clock->subject.count--;
}

/* What a thread did before it was met is known only in its sums. */
static void count_earlier_life(struct wall_clock *clock, struct watched_thread *thread)
{
    struct account *account = account_of(clock, thread);
    uint64_t life_ns = thread->times.cpu_ns + thread->times.queued_ns;

    if (thread->account == 1 && clock->born_ns + life_ns < thread->counted_ns)
        life_ns = thread->counted_ns - clock->born_ns;
    account->thread_ns += life_ns;
    account->cpu_ns += thread->times.cpu_ns;
    thread->preempted_ns = thread->times.queued_ns;
}

static void meet_thread(struct wall_clock *clock, int tid)
{
    struct subject *subject = &clock->subject;
    struct watched_thread thread = {0};
    struct task task;

    if (!task_read(subject->pid, tid, &task) || !task_times(subject->pid, tid, &thread.times) ||
        !array_grow(&subject->tasks, subject->count, sizeof(task)) ||
        !array_grow(&clock->threads, subject->count, sizeof(thread)) ||
        !(thread.account = ledger_new_account(&clock->ledger)))
        return;
    thread.counted_ns = now_on(CLOCK_MONOTONIC);
    account_of(clock, &thread)->tid = task.inner_tid;
    if (clock->looked_ns || clock->born_ns)
        count_earlier_life(clock, &thread);
    subject->tasks[subject->count] = task;
    clock->threads[subject->count++] = thread;
}

struct roll_call {
    struct wall_clock *clock;
    size_t next; /* the threads come in the order in which they were met */
};

static void meet_if_new(int tid, void *context)
{
    struct roll_call *call = context;
    const struct subject *subject = &call->clock->subject;

    for (size_t left = subject->count; left; left--) {
        if (subject->tasks[call->next++ % subject->count].tid == tid)
            return;
    }
    meet_thread(call->clock, tid);
}

/* Looks at the threads that were idle, or at those that were not, from `first` on. */
static void look_at_threads(struct wall_clock *clock, size_t first, bool idle)
{
    for (size_t i = first; i < clock->subject.count;) {
        struct watched_thread *thread = &clock->threads[i];

        if (!idle)
            thread->was_looked_at = !thread->is_idle;
        if (thread->was_looked_at == idle || look_at_thread(clock, thread))
            i++;
        else
            forget_thread(clock, i);
    }
}

/* It changes when a thread that was not looked at has run, and so saves looking at idle ones. */
static uint64_t other_cpu_ns(const struct wall_clock *clock)
{
    uint64_t cpu_ns = now_on(clock->cpu_clock);

    for (size_t i = 0; i < clock->subject.count; i++)
        cpu_ns -= clock->threads[i].times.cpu_ns;
    return cpu_ns;
}

/* A lock changes hands while its waiters sleep. */
static void add_hold(struct wall_clock *clock, struct watched_thread *waiter, uint64_t now_ns)
{
    static const struct raw_stack no_stack;
    struct sighting lock = {.call = waiter->lock_call};

    sight_futex(&clock->subject, task_of(clock, waiter), &no_stack, &lock);

    const struct task *task = subject_task(&clock->subject, lock.holder_tid);

    if (!task || task == task_of(clock, waiter))
        return;
    note_holder(waiter, &lock, now_ns);

    const struct watched_thread *holder = &clock->threads[task - clock->subject.tasks];
    ais_id row = holder->is_asleep ? account_of(clock, holder)->wait.sample
                 : holder->computed_ns > waiter->held_since_ns ? holder->computing
                                                               : unsampled_row(clock, holder);

    ledger_add_hold(&clock->ledger, lock.object, row, now_ns - clock->looked_ns,
                    now_ns + clock->epoch_ns);
}

void wall_clock_look(struct wall_clock *clock)
{
    uint64_t now_ns = now_on(CLOCK_MONOTONIC);

    clock->epoch_ns = now_on(CLOCK_REALTIME) - now_ns;
    look_at_threads(clock, 0, false);

    uint64_t other_ns = other_cpu_ns(clock);

    if (other_ns != clock->other_cpu_ns || !clock->subject.count) {
        look_at_threads(clock, 0, true);

        size_t known = clock->subject.count;

        /* Before the roll call, so that a thread which starts after it still makes a change. */
        other_ns = other_cpu_ns(clock);
        tasks_visit(clock->subject.pid, meet_if_new, &(struct roll_call){clock});
        look_at_threads(clock, known, false);
        clock->other_cpu_ns = other_ns;
    }
    wall_clock_drain(clock);
    for (size_t i = 0; clock->looked_ns && i < clock->subject.count; i++) {
        if (clock->threads[i].holder_tid && clock->threads[i].is_asleep)
            add_hold(clock, &clock->threads[i], now_ns);
    }
    clock->looked_ns = now_ns;
}

void wall_clock_describe(struct wall_clock *clock, struct ais_profile *profile, ais_id process,
                         bool is_shared)
{
    const struct ais_process *row = ais_profile_row(profile, AIS_PROCESSES, process);

    for (size_t i = 0; i < clock->subject.count; i++)
        settle(clock, &clock->threads[i]);
    ledger_describe(&clock->ledger, &clock->subject, profile, process, is_shared);
    /* The look at a running process's threads has its own count. */
    if (clock->refusals)
        gap_for_tracing(profile, clock->subject.pid,
                        row && row->state == AIS_RUNNING ? 0 : clock->refusals);
    if (clock->events.error)
        gap_for_perf(profile, clock->events.error);
    if (clock->events.lost)
        profile_gap(profile, "outside-samples-lost", clock->events.lost,
                    "CPU samples of a process without the agent came faster than they were read; "
                    "their time shows as [unsampled].");
}
