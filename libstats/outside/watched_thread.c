#include "outside/watched_thread.h"

#include <errno.h>
#include <string.h>

#include "base/clocks.h"
#include "base/counts.h"
#include "proc/proc.h"

/* A thread gets a perf event, whose buffer is scarce, once it has computed this long. */
#define NOTABLE_CPU MILLISECOND
/* How far the kernel's count of a thread's system time may be behind. */
#define SYSTEM_TIME_LAG (20 * MILLISECOND)

static uint64_t take_positive(int64_t *time_ns)
{
    int64_t taken_ns = *time_ns > 0 ? *time_ns : 0;

    *time_ns -= taken_ns;
    return (uint64_t)taken_ns;
}

/* A thread is preempted where it computes. */
static void place_preemptions(struct wall_clock *clock, struct watched_thread *thread, ais_id row)
{
    if (thread->preempted_ns && !account_of(clock, thread)->is_measured)
        ledger_add_waiting(&clock->ledger, ledger_queue_row(&clock->ledger, row),
                           thread->preempted_ns, thread->counted_ns + clock->epoch_ns);
    thread->preempted_ns = 0;
}

static ais_id unsampled_row(struct wall_clock *clock, const struct watched_thread *thread)
{
    return ledger_row(&clock->ledger, thread->account, 0, NULL);
}

static void add_cpu(struct wall_clock *clock, struct watched_thread *thread, ais_id row,
                    uint64_t cpu_ns, uint64_t now_ns)
{
    thread->computing = row;
    thread->computed_ns = now_ns;
    ledger_add_cpu(&clock->ledger, row, cpu_ns, now_ns + clock->epoch_ns);
    place_preemptions(clock, thread, row);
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

    add_cpu(clock, thread,
            ledger_row(&clock->ledger, thread->account, stack, is_io ? &sighting : NULL),
            PERF_INTERVAL_NS, drain->now_ns);
}

void thread_drain(struct wall_clock *clock, struct watched_thread *thread)
{
    if (thread->event.pages)
        perf_event_drain(&clock->events, &thread->event, &clock->subject.code, take_cpu_sample,
                         &(struct drain){clock, thread, now_on(CLOCK_MONOTONIC)});
}

/* For a thread that is known not to have run until then. */
static void sleep_until(struct wall_clock *clock, struct watched_thread *thread, uint64_t until_ns)
{
    if (!thread->is_asleep || until_ns <= thread->counted_ns)
        return;
    account_of(clock, thread)->thread_ns += until_ns - thread->counted_ns;
    account_of(clock, thread)->sightings += account_of(clock, thread)->wait.sample != 0;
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

/* A wait includes the time in the run queue at its end, unless an agent has counted that. */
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
    uint64_t preempted_ns =
        wakes && !account->is_measured ? count_scaled(queued_ns, turns, turns + wakes) : queued_ns;
    int64_t rest_ns = (int64_t)(time_ns - cpu_ns - preempted_ns);

    account->thread_ns += time_ns;
    account->cpu_ns += cpu_ns;
    thread->preempted_ns += preempted_ns;
    thread->ran_ns += cpu_ns;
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

static void note_footprint(struct wall_clock *clock, struct watched_thread *thread,
                           const struct raw_stack *raw, ais_id row)
{
    struct footprint *latest = thread->footprints;

    if (!latest->row)
        thread->spent_system_ns = task_system_ns(clock->subject.pid, task_of(clock, thread)->tid);
    if (latest->row != row)
        memmove(latest + 1, latest, (KEPT_FOOTPRINTS - 1) * sizeof(*latest));
    *latest = footprint_of(raw);
    latest->row = row;
}

/*
 * The kernel gives a call and its registers at once, but the stack and the file come later. If the
 * thread has moved on by then, the last sound look at the same call stands in for them.
 */
static ais_id row_of_wait(struct wall_clock *clock, struct watched_thread *thread,
                          struct sighting *sighting, struct raw_stack *raw, bool has_moved)
{
    int tid = task_of(clock, thread)->tid;
    ais_id row = has_moved ? call_sites_row(&clock->sites, tid, &sighting->call) : 0;

    if (row || (has_moved && thread->wrapped.writer))
        return row;
    if (has_moved && raw->count) {
        raw->count = !raw->frames[0].script;
        raw->marker = MARKER_INCOMPLETE;
    }

    uint32_t stack = stacks_add(&clock->ledger.stacks, &clock->subject, raw);

    row = ledger_row(&clock->ledger, thread->account, stack, sighting);
    if (!has_moved && stack)
        call_sites_note(&clock->sites, tid, &sighting->call, stack, row);
    if (!has_moved && sighting->op && sighting->cause == AIS_TIME_IO)
        note_footprint(clock, thread, raw, row);
    return row;
}

/*
 * Much of a call on a fast disk is CPU time, which the kernel may refuse to sample. A thread that
 * has just blocked, and whose stack is still that of such a call, is taken to be in it, as far as
 * its system time bears that out. Returns the call's row, or 0.
 */
static ais_id row_of_running_call(struct wall_clock *clock, struct watched_thread *thread)
{
    const struct footprint *found = thread->footprints, *end = found + KEPT_FOOTPRINTS;

    while (found < end && !footprint_is_intact(found, &clock->subject))
        found++;
    if (found == end ||
        thread->spent_system_ns + thread->ran_ns >
            task_system_ns(clock->subject.pid, task_of(clock, thread)->tid) + SYSTEM_TIME_LAG)
        return 0;
    thread->spent_system_ns += thread->ran_ns;
    return found->row;
}

static void found_running(struct wall_clock *clock, struct watched_thread *thread, bool has_blocked,
                          uint64_t now_ns)
{
    bool kernel_is_sampled = thread->event.pages && !clock->events.user_mode_only;
    ais_id row = has_blocked && !kernel_is_sampled ? row_of_running_call(clock, thread) : 0;

    if (row && thread->ran_ns)
        add_cpu(clock, thread, row, thread->ran_ns, now_ns);
    else if (!thread->event.pages && thread->preempted_ns)
        place_preemptions(clock, thread, unsampled_row(clock, thread));
    thread->ran_ns = 0;
}

/* Whether the thread's agent accounts for the time in which it is blocked as it was just seen. */
static bool is_the_agents(struct wall_clock *clock, struct watched_thread *thread, int error,
                          const struct sighting *sighting)
{
    if (!thread->wrapped.writer)
        return false;
    if (!thread->wrapped.is_in_call && !error)
        wrappers_read(&clock->wrappers, task_of(clock, thread)->inner_tid, &thread->wrapped);
    if (thread->wrapped.is_in_call)
        return true;
    return account_of(clock, thread)->is_measured &&
           (error || sighting->call.number == NO_SYSTEM_CALL ||
            subject_is_agent(&clock->subject, sighting->call.pc));
}

static void note_refusal(struct wall_clock *clock, struct watched_thread *thread)
{
    if (thread->was_refused || account_of(clock, thread)->is_measured ||
        proc_is_ending(clock->subject.pid))
        return;
    thread->was_refused = true;
    clock->refusals++;
}

static void start_sampling_if_busy(struct wall_clock *clock, struct watched_thread *thread,
                                   bool is_running)
{
    struct account *account = account_of(clock, thread);

    if (!account->is_measured && (is_running || account->cpu_ns >= NOTABLE_CPU))
        perf_event_start(&clock->events, &thread->event, clock->subject.pid,
                         task_of(clock, thread)->tid);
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

static bool has_run(const struct watched_thread *thread, const struct task_times *times)
{
    return times->slices != thread->times.slices || times->cpu_ns != thread->times.cpu_ns;
}

/* What a look has read of one thread's wait. */
struct wait_reading {
    int error;
    bool is_agents;
    bool has_moved;
    struct sighting sighting;
    struct raw_stack stack;
};

/* All that is read of the wait lies between two readings of the scheduler's counts. */
static bool read_thread(struct wall_clock *clock, struct watched_thread *thread,
                        struct reading *now, struct wait_reading *wait)
{
    const struct task *task = task_of(clock, thread);
    uint64_t slices = now->times.slices;

    if (clock->wrappers.segment)
        wrappers_read(&clock->wrappers, task->inner_tid, &thread->wrapped);
    wait->sighting = (struct sighting){0};
    wait->error = thread->wrapped.is_in_call
                      ? EALREADY
                      : subject_sight(&clock->subject, task, &wait->stack, &wait->sighting);
    /* One that is ending has given up its writer. */
    wait->is_agents = is_the_agents(clock, thread, wait->error, &wait->sighting) ||
                      (!thread->wrapped.writer && account_of(clock, thread)->is_measured);
    if (wait->error != EAGAIN && !task_times(clock->subject.pid, task->tid, &now->times))
        return false;
    wait->has_moved = now->times.slices != slices;
    now->now_ns = now_on(CLOCK_MONOTONIC);
    return task_read(clock->subject.pid, task->tid, &now->task);
}

/* An agent's counts of files and peers are exact, and are to stay so. */
static void leave_out_file(struct sighting *sighting)
{
    sighting->path = NULL;
    sighting->kind = AIS_KIND_UNKNOWN;
    if (sighting->cause != AIS_TIME_IO)
        sighting->op = AIS_OP_NONE;
}

static void found_blocked(struct wall_clock *clock, struct watched_thread *thread,
                          const struct reading *now, struct wait_reading *wait)
{
    uint64_t waited_ns = take_positive(&thread->waited_ns);
    bool is_stopped = now->task.state == AIS_THREAD_STOPPED && !wait->has_moved;
    ais_id row = 0;

    if (is_stopped)
        wait->sighting = (struct sighting){AIS_TIME_UNKNOWN, "stopped"};
    if (account_of(clock, thread)->is_measured)
        leave_out_file(&wait->sighting);
    if (!wait->is_agents && !(is_stopped && thread->wrapped.writer))
        row = row_of_wait(clock, thread, &wait->sighting, &wait->stack, wait->has_moved);
    ledger_end_wait(&clock->ledger, thread->account);
    if (!row)
        return;
    ledger_begin_wait(&clock->ledger, row, waited_ns, now->now_ns + clock->epoch_ns);
    account_of(clock, thread)->sightings++;
    clock->sighted_ns = now->now_ns;
    note_holder(thread, &wait->sighting, now->now_ns);
}

bool thread_look(struct wall_clock *clock, struct watched_thread *thread)
{
    struct task *task = task_of(clock, thread);
    struct wait_reading wait;
    struct reading now;

    if (!task_times(clock->subject.pid, task->tid, &now.times))
        return false;
    thread->is_idle = thread->is_asleep && !has_run(thread, &now.times);
    if (thread->is_idle)
        return true;
    sleep_until(clock, thread, clock->looked_ns);
    if (!read_thread(clock, thread, &now, &wait))
        return false;
    divide_time(clock, thread, &now);

    bool is_blocked = !wait.error || (wait.error != EAGAIN && now.task.state != AIS_THREAD_RUNNING);
    bool has_blocked = thread->is_asleep || now.task.switches - now.task.preemptions !=
                                                task->switches - task->preemptions;

    if (!is_blocked || wait.is_agents)
        thread->holder_tid = 0;
    if (is_blocked)
        found_blocked(clock, thread, &now, &wait);
    else if (!account_of(clock, thread)->is_measured)
        found_running(clock, thread, has_blocked, now.now_ns);
    if (wait.error == EPERM || wait.error == EACCES)
        note_refusal(clock, thread);
    *task = now.task;
    thread->times = now.times;
    thread->counted_ns = now.now_ns;
    thread->is_asleep = is_blocked && !wait.has_moved;
    memcpy(account_of(clock, thread)->name, task->name, sizeof(task->name));
    start_sampling_if_busy(clock, thread, !is_blocked);
    return true;
}

void thread_settle(struct wall_clock *clock, struct watched_thread *thread)
{
    thread_drain(clock, thread);
    sleep_until(clock, thread, clock->looked_ns);
    if (thread->preempted_ns && !account_of(clock, thread)->is_measured)
        place_preemptions(clock, thread, unsampled_row(clock, thread));
}

/* A lock changes hands while its waiters sleep. */
void thread_add_hold(struct wall_clock *clock, struct watched_thread *waiter, uint64_t now_ns)
{
    static const struct raw_stack no_stack;
    struct sighting lock = {.call = waiter->lock_call};

    sight_futex(&clock->subject, task_of(clock, waiter), &no_stack, &lock);

    const struct task *task = subject_task(&clock->subject, lock.holder_tid);

    /* An agent's holders take samples of their own. */
    if (!task || task == task_of(clock, waiter) || clock->wrappers.segment)
        return;
    note_holder(waiter, &lock, now_ns);

    const struct watched_thread *holder = &clock->threads[task - clock->subject.tasks];
    ais_id row = holder->is_asleep ? account_of(clock, holder)->wait.sample
                 : holder->computed_ns > waiter->held_since_ns ? holder->computing
                                                               : unsampled_row(clock, holder);

    ledger_add_hold(&clock->ledger, lock.object, row, now_ns - clock->looked_ns,
                    now_ns + clock->epoch_ns);
}
