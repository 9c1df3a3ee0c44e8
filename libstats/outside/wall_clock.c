#include "outside/wall_clock.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/clocks.h"
#include "base/counts.h"
#include "decode/decode.h"
#include "outside/computing.h"
#include "outside/holds.h"
#include "outside/permissions.h"
#include "outside/python.h"
#include "outside/watched_thread.h"
#include "profile/blocked.h"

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

void wall_clock_drain(struct wall_clock *clock)
{
    for (size_t i = 0; i < clock->subject.count; i++)
        computing_drain(clock, &clock->threads[i]);
}

static void forget_thread(struct wall_clock *clock, size_t place)
{
    struct watched_thread *thread = &clock->threads[place];
    size_t later = clock->subject.count - place - 1;

    /* It ended at some time since the last look. */
    thread_settle(clock, thread, (clock->looked_ns + now_on(CLOCK_MONOTONIC)) / 2);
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

    if (thread->account == 1 && clock->born_ns && clock->born_ns + life_ns < thread->counted_ns)
        life_ns = thread->counted_ns - clock->born_ns;
    account->began_ns -= life_ns;
    account->thread_ns += life_ns;
    account->cpu_ns += thread->times.cpu_ns;
    thread->preempted_ns = thread->times.queued_ns;
    thread->waited_ns = (int64_t)(life_ns - thread->times.cpu_ns - thread->times.queued_ns);
}

/* Other threads that have no writer are libc's or the kernel's, and work for calls that are
 * counted. */
static uint32_t open_account(struct wall_clock *clock, const struct task *task,
                             struct wrapped_thread *wrapped)
{
    if (clock->wrappers.segment)
        wrappers_read(&clock->wrappers, task->inner_tid, wrapped);
    if (clock->wrappers.segment && !wrapped->writer && !clock->bypasses_agent)
        return 0;
    return ledger_new_account(&clock->ledger, wrapped->writer);
}

static void meet_thread(struct wall_clock *clock, int tid)
{
    struct subject *subject = &clock->subject;
    struct watched_thread thread = {0};
    struct task task;

    if (!task_read(subject->pid, tid, &task) || !task_times(subject->pid, tid, &thread.times) ||
        !array_grow(&subject->tasks, subject->count, sizeof(task)) ||
        !array_grow(&clock->threads, subject->count, sizeof(thread)) ||
        !(thread.account = open_account(clock, &task, &thread.wrapped)))
        return;
    thread.counted_ns = now_on(CLOCK_MONOTONIC);
    account_of(clock, &thread)->tid = task.inner_tid;
    account_of(clock, &thread)->began_ns = thread.counted_ns + clock->epoch_ns;
    account_of(clock, &thread)->is_measured = thread.wrapped.writer && !clock->bypasses_agent;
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
        if (thread->was_looked_at == idle || thread_look(clock, thread))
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
    /* An agent's holders take samples of their own. */
    if (clock->looked_ns && !clock->wrappers.segment)
        holds_look(clock, now_ns);
    clock->looked_ns = now_ns;
    wrappers_end_look(&clock->wrappers);
}

/* The look at the snapshot cannot read a running thread's stack, so it gets its latest. */
static void add_if_running(const struct wall_clock *clock, const struct watched_thread *thread,
                           const ais_id *stacks, struct ais_profile *profile, ais_id process)
{
    const struct ais_sample *latest =
        ais_profile_row(clock->ledger.rows, AIS_SAMPLES, thread->computing);
    struct ais_blocked row = running_thread(process, task_of(clock, thread)->inner_tid);

    row.stack = latest && latest->stack ? stacks[latest->stack] : 0;
    if (row.stack && !thread->is_idle)
        profile_intern(profile, AIS_BLOCKED, &row);
}

static enum jit_runtime jit_runtime(const struct code_map *code)
{
    enum jit_runtime runtime = JIT_OTHER;

    for (uint32_t i = 0; !runtime && i < code->count; i++)
        runtime = jit_runtime_of(code->regions[i].path);
    return runtime;
}

void wall_clock_describe(struct wall_clock *clock, struct ais_profile *profile, ais_id process,
                         bool is_shared)
{
    const struct ais_process *row = ais_profile_row(profile, AIS_PROCESSES, process);
    bool has_ended = row && row->state != AIS_RUNNING && !is_shared;
    uint64_t until_ns =
        has_ended ? count_or_zero(count_difference(row->end_ns, clock->epoch_ns)) : 0;

    for (size_t i = 0; i < clock->subject.count; i++)
        thread_settle(clock, &clock->threads[i],
                      until_ns > clock->looked_ns ? until_ns : clock->looked_ns);
    for (size_t i = 0; i < KEPT_CALL_SITES; i++)
        call_site_settle(&clock->sites.sites[i], &clock->ledger,
                         clock->looked_ns + clock->epoch_ns);

    ais_id *stacks = stacks_name(&clock->ledger.stacks, &clock->subject, profile);

    if (!stacks) {
        profile_out_of_memory(profile);
        return;
    }
    ledger_describe(&clock->ledger, clock->subject.symbolizer ? stacks : NULL, profile, process,
                    is_shared);
    for (size_t i = 0; row && row->state == AIS_RUNNING && i < clock->subject.count; i++)
        add_if_running(clock, &clock->threads[i], stacks, profile, process);
    free(stacks);
    if (row && row->outside)
        gap_for_unnamed_jit(profile, process, clock->subject.symbolizer,
                            jit_runtime(&clock->subject.code));
    python_describe(clock->subject.python, profile);
    /* The look at a running process's threads has its own count. */
    if (clock->refusals)
        gap_for_tracing(profile, clock->subject.pid,
                        row && row->state == AIS_RUNNING ? 0 : clock->refusals);
    if (clock->events.error)
        gap_for_perf(profile, clock->events.error);
    if (clock->absences)
        profile_gap(profile, "outside-looks-late", clock->absences,
                    "over half a second passed between two looks at a process without the agent; "
                    "the waits of that time went to the lines seen before and after it.");
    if (clock->events.lost)
        profile_gap(profile, "outside-samples-lost", clock->events.lost,
                    "CPU samples of a process without the agent came faster than they were read; "
                    "their time shows as [unsampled].");
}
