#include "outside/watched_thread.h"

#include <errno.h>
#include <string.h>

#include "base/clocks.h"
#include "base/counts.h"
#include "outside/computing.h"
#include "outside/holds.h"
#include "proc/proc.h"

#define FEW_LOOKS (30 * MILLISECOND)
#define DOUBTFUL_WAITING (300 * MILLISECOND)
#define LONG_ABSENCE (500 * MILLISECOND)

enum {
    /* A library that has wrappers, such as liburing, raises them in vain. */
    MOST_DOUBTS = 64,
};

static uint64_t take_positive(int64_t *time_ns)
{
    int64_t taken_ns = *time_ns > 0 ? *time_ns : 0;

    *time_ns -= taken_ns;
    return (uint64_t)taken_ns;
}

/* For a thread that has not run until then. */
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
    computing_note_run(thread, cpu_ns, blocks);
    if (!wakes) {
        thread->missing_ns += rest_ns;
        return;
    }

    if (time_ns > LONG_ABSENCE && blocks > 1 && !account->is_measured)
        clock->absences++;

    int64_t most_lag_ns = (int64_t)(cpu_ns + queued_ns);

    thread->waited_ns +=
        rest_ns + (thread->missing_ns < most_lag_ns ? thread->missing_ns : most_lag_ns);
    thread->missing_ns = 0;
}

/*
 * The kernel gives a call and its registers at once, but the stack comes later. If the thread has
 * moved on by then, only a stack is used that was read in such a call while it stood still. Until
 * there is one the time is kept back, and this returns 0.
 */
static ais_id row_of_past_wait(struct wall_clock *clock, const struct watched_thread *thread,
                               struct call_site *site, const struct sighting *sighting,
                               struct raw_stack *raw)
{
    struct ledger *ledger = &clock->ledger;
    uint32_t stack = stacks_find(&ledger->stacks, &clock->subject, raw);

    if (!raw->count || call_sites_know(&clock->sites, stack, sighting->call.number))
        return ledger_row(ledger, thread->account, stack, sighting);
    if (site->has_stack)
        return site->row;
    raw->count = !raw->frames[0].script;
    raw->marker = MARKER_INCOMPLETE;
    /* Beside an agent, it may have been a wrapper's call. */
    if (!account_of(clock, thread)->is_measured)
        site->row = ledger_row(ledger, thread->account,
                               stacks_add(&ledger->stacks, &clock->subject, raw), sighting);
    return 0;
}

static ais_id row_of_wait(struct wall_clock *clock, struct watched_thread *thread,
                          struct call_site *site, const struct sighting *sighting,
                          const struct raw_stack *raw)
{
    uint32_t stack = stacks_add(&clock->ledger.stacks, &clock->subject, raw);

    site->row = ledger_row(&clock->ledger, thread->account, stack, sighting);
    site->has_stack = stack;
    call_site_settle(site, &clock->ledger, thread->counted_ns + clock->epoch_ns);
    if (stack) {
        call_sites_note(&clock->sites, stack, sighting->call.number);
        computing_note_wait(clock, thread, sighting, stack, site->row);
    }
    return site->row;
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

/*
 * Gives it half of the time waited since, and returns the rest. A long wait that was seen to be
 * over gets no more than a few looks' worth, since the reader may have been held up after that.
 */
static uint64_t end_last_wait(struct wall_clock *clock, struct watched_thread *thread)
{
    const struct account *account = account_of(clock, thread);
    uint64_t waited_ns = take_positive(&thread->waited_ns);
    uint64_t its_ns = account->wait.sample || account->is_measured ? waited_ns / 2 : 0;

    if (!thread->is_asleep && account->wait.length_ns)
        its_ns = count_min(its_ns, FEW_LOOKS);
    ledger_add_to_wait(&clock->ledger, thread->account, its_ns);
    ledger_end_wait(&clock->ledger, thread->account);
    return waited_ns - its_ns;
}

/* A wait includes the run queue at its end, so a look that finds the thread there counts too. */
static void found_runnable(struct wall_clock *clock, struct watched_thread *thread,
                           bool has_blocked, uint64_t now_ns)
{
    const struct recent_call *call = thread->is_queued && (has_blocked || thread->is_woken)
                                         ? computing_present_call(clock, thread)
                                         : NULL;

    if (call)
        ledger_begin_wait(&clock->ledger, call->row, end_last_wait(clock, thread),
                          now_ns + clock->epoch_ns);
    computing_look(clock, thread, has_blocked, now_ns);
}

/* A thread that may be bypassing its agent is worth a closer watch. */
static void note_doubt(struct wall_clock *clock, uint64_t now_ns)
{
    if (clock->doubts < MOST_DOUBTS) {
        clock->doubts++;
        clock->sighted_ns = now_ns;
    }
}

/* A brief wait is over before a reader on the same CPU gets to see it, but its time adds up. */
static void found_runnable_beside_agent(struct wall_clock *clock, struct watched_thread *thread,
                                        uint64_t now_ns)
{
    if (thread->wrapped.is_in_call)
        end_last_wait(clock, thread);
    else if (thread->waited_ns > (int64_t)DOUBTFUL_WAITING)
        note_doubt(clock, now_ns);
}

static void found_blocked(struct wall_clock *clock, struct watched_thread *thread,
                          const struct reading *now, struct wait_reading *wait)
{
    uint64_t waited_ns = end_last_wait(clock, thread);
    bool is_stopped = now->task.state == AIS_THREAD_STOPPED && !wait->has_moved;

    if (is_stopped)
        wait->sighting = (struct sighting){AIS_TIME_UNKNOWN, STOPPED_OBJECT};
    if (account_of(clock, thread)->is_measured) {
        leave_out_file(&wait->sighting);
        /* What has added up over many looks was spent in other waits, perhaps wrapped ones. */
        waited_ns = count_min(waited_ns, now->now_ns - thread->counted_ns + FEW_LOOKS);
    }
    if (wait->is_agents || (is_stopped && thread->wrapped.writer))
        return;

    struct call_site *site = call_site_of(&clock->sites, &clock->ledger, now->task.tid,
                                          &wait->sighting.call, now->now_ns + clock->epoch_ns);
    ais_id row = wait->has_moved
                     ? row_of_past_wait(clock, thread, site, &wait->sighting, &wait->stack)
                     : row_of_wait(clock, thread, site, &wait->sighting, &wait->stack);

    if (!row) {
        site->owed_ns += waited_ns;
        /* Wrapped calls enter the kernel from libc. */
        if (!subject_is_libc(&clock->subject, wait->sighting.call.pc))
            note_doubt(clock, now->now_ns);
        return;
    }
    ledger_begin_wait(&clock->ledger, row, waited_ns, now->now_ns + clock->epoch_ns);
    account_of(clock, thread)->sightings++;
    clock->sighted_ns = now->now_ns;
    holds_note_wait(thread, &wait->sighting, now->now_ns);
}

/* A runnable thread that has been woken is still in its wait, and not where it computes. */
static void note_turn(struct watched_thread *thread, const struct task *before,
                      const struct reading *now, bool has_blocked)
{
    int64_t spare_slices = (int64_t)(now->times.slices - now->task.switches);

    if (thread->is_asleep)
        thread->spare_slices = (int64_t)(thread->times.slices - before->switches);
    thread->is_queued = spare_slices <= thread->spare_slices;
    thread->is_woken = thread->is_queued && now->task.preemptions == before->preemptions &&
                       (has_blocked || thread->is_woken);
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

    note_turn(thread, task, &now, has_blocked);
    thread->awaits_lock = false;
    if (is_blocked)
        found_blocked(clock, thread, &now, &wait);
    else if (account_of(clock, thread)->is_measured)
        found_runnable_beside_agent(clock, thread, now.now_ns);
    else
        found_runnable(clock, thread, has_blocked, now.now_ns);
    if (wait.error == EPERM || wait.error == EACCES)
        note_refusal(clock, thread);
    *task = now.task;
    thread->times = now.times;
    thread->counted_ns = now.now_ns;
    thread->is_asleep = is_blocked && !wait.has_moved;
    memcpy(account_of(clock, thread)->name, task->name, sizeof(task->name));
    computing_start_if_busy(clock, thread, !is_blocked);
    return true;
}

void thread_settle(struct wall_clock *clock, struct watched_thread *thread, uint64_t until_ns)
{
    computing_settle(clock, thread);
    /* An agent knows the end better. */
    sleep_until(clock, thread, clock->wrappers.segment ? clock->looked_ns : until_ns);
    if (account_of(clock, thread)->wait.sample && !account_of(clock, thread)->is_measured)
        ledger_add_to_wait(&clock->ledger, thread->account, take_positive(&thread->waited_ns));
}
