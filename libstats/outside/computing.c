#include "outside/computing.h"

#include <string.h>

#include "base/clocks.h"
#include "base/counts.h"

/* A thread gets a perf event, whose buffer is scarce, once it has computed this long. */
#define NOTABLE_CPU MILLISECOND
/* How far the kernel's count of a thread's system time may be behind. */
#define SYSTEM_TIME_LAG (20 * MILLISECOND)
/* The same for all its CPU time, while it runs. */
#define CPU_TIME_LAG (10 * MILLISECOND)
#define MOST_UNPLACED_CPU (10 * MILLISECOND)
/* The most CPU time that it takes to block and to be woken, in a virtual machine. */
#define LONGEST_SWITCH (MILLISECOND / 10)

enum {
    SCRIPT_CONFIDENCE = 3,
    /* After so many looks at one line, the kernel's samples are taken to be of that line too. */
    STEADY_LOOKS = 12,
};

void computing_start_if_busy(struct wall_clock *clock, struct watched_thread *thread,
                             bool is_running)
{
    const struct account *account = account_of(clock, thread);

    if (!account->is_measured && (is_running || account->cpu_ns >= NOTABLE_CPU))
        perf_event_start(&clock->events, &thread->event, clock->subject.pid,
                         task_of(clock, thread)->tid);
}

/* `row` is where it computes, or 0 if that is not known. */
static void place_preemptions(struct wall_clock *clock, struct watched_thread *thread, ais_id row)
{
    struct ledger *ledger = &clock->ledger;

    if (thread->preempted_ns && !account_of(clock, thread)->is_measured)
        ledger_add_waiting(
            ledger, ledger_queue_row(ledger, row ?: ledger_row(ledger, thread->account, 0, NULL)),
            thread->preempted_ns, thread->counted_ns + clock->epoch_ns);
    thread->preempted_ns = 0;
}

static void add_cpu(struct wall_clock *clock, struct watched_thread *thread, ais_id row,
                    uint64_t cpu_ns, uint64_t now_ns)
{
    thread->computing = row;
    thread->computed_ns = now_ns;
    if (cpu_ns)
        ledger_add_cpu(&clock->ledger, row, cpu_ns, now_ns + clock->epoch_ns);
    place_preemptions(clock, thread, row);
}

static void note_base(struct wall_clock *clock, struct watched_thread *thread, uint32_t stack)
{
    thread->script.base = stacks_below_scripts(&clock->ledger.stacks, stack);
    thread->script.has_base = true;
}

/* The kernel's sample is older than the script's frames, so it serves only where that is no harm.
 */
static void add_native_frames(struct wall_clock *clock, struct watched_thread *thread,
                              const struct perf_sample *sample)
{
    struct script_samples *script = &thread->script;
    bool is_steady = script->repeats >= STEADY_LOOKS;
    struct raw_stack raw;

    if (script->has_base && !is_steady)
        return;
    unwind_copy(&clock->subject, sample->at, sample->stack, sample->stack_bytes, &raw);
    if (!subject_add_scripts(&clock->subject, task_of(clock, thread), true, &raw))
        return;

    size_t end = raw_stack_scripts_end(&raw);

    if (is_steady) {
        script->whole = stacks_add(&clock->ledger.stacks, &clock->subject, &raw);
    } else {
        raw.count -= end;
        memmove(raw.frames, raw.frames + end, raw.count * sizeof(*raw.frames));
        note_base(clock, thread, stacks_add(&clock->ledger.stacks, &clock->subject, &raw));
    }
}

struct drain {
    struct wall_clock *clock;
    struct watched_thread *thread;
    uint64_t now_ns;
    ais_id call; /* the row of the latest sample in a call that blocks */
};

/*
 * The event runs on while a hypervisor has taken the CPU, and the scheduler's count does not. A
 * sample beyond that count is thus a wait for a CPU, and must not be any other wait's time too.
 */
static uint64_t weigh_sample(struct watched_thread *thread, uint64_t now_ns)
{
    uint64_t uncounted_ns = count_difference(now_ns, thread->counted_ns) + CPU_TIME_LAG;

    if (thread->unsampled_ns + (int64_t)uncounted_ns >= 0) {
        thread->unsampled_ns -= PERF_INTERVAL_NS;
        return PERF_INTERVAL_NS;
    }
    *(thread->missing_ns > 0 ? &thread->missing_ns : &thread->waited_ns) -= PERF_INTERVAL_NS;
    thread->preempted_ns += PERF_INTERVAL_NS;
    return 0;
}

static void take_sample(const struct perf_sample *sample, void *context)
{
    struct drain *drain = context;
    struct wall_clock *clock = drain->clock;
    struct watched_thread *thread = drain->thread;
    struct task_call call = {NO_SYSTEM_CALL, {sample->first_argument}};
    struct sighting sighting;
    struct raw_stack raw;

    uint64_t cpu_ns = weigh_sample(thread, drain->now_ns);

    if (thread->script.confidence) {
        add_native_frames(clock, thread, sample);
        return;
    }
    unwind_copy(&clock->subject, sample->at, sample->stack, sample->stack_bytes, &raw);

    uint32_t stack = stacks_add(&clock->ledger.stacks, &clock->subject, &raw);

    if (sample->in_system_call)
        call.number = call_sites_number(&clock->sites, &clock->subject, stack, sample->at.pc);

    bool is_io = sight_storage_call(&clock->subject, task_of(clock, thread)->tid, &call, &sighting);

    add_cpu(clock, thread,
            ledger_row(&clock->ledger, thread->account, stack, is_io ? &sighting : NULL), cpu_ns,
            drain->now_ns);
    /* If its waits are too brief for any to have been seen, any call will do. */
    if (sample->in_system_call &&
        (!thread->calls[0].row || call_sites_know(&clock->sites, stack, call.number)))
        drain->call = thread->computing;
}

void computing_note_run(struct watched_thread *thread, uint64_t cpu_ns, uint64_t blocks)
{
    if (!thread->event.pages)
        return;
    /* What the event missed earlier must not hide time that is stolen from later work. */
    if (!blocks && cpu_ns >= NOTABLE_CPU && thread->unsampled_ns > PERF_INTERVAL_NS)
        thread->unsampled_ns = PERF_INTERVAL_NS;
    thread->unsampled_ns += (int64_t)cpu_ns;
    thread->blocks += blocks;
}

/*
 * The event stands still while the kernel switches threads, but the scheduler counts that time. It
 * can be half of what a brief call takes, and belongs to the calls that blocked.
 */
static void add_switches(const struct drain *drain)
{
    struct watched_thread *thread = drain->thread;
    int64_t missed_ns = thread->unsampled_ns - PERF_INTERVAL_NS;

    if (missed_ns <= 0 || !thread->blocks)
        return;
    add_cpu(drain->clock, thread, drain->call,
            count_min((uint64_t)missed_ns, thread->blocks * LONGEST_SWITCH), drain->now_ns);
    thread->unsampled_ns = PERF_INTERVAL_NS;
    thread->blocks = 0;
}

void computing_drain(struct wall_clock *clock, struct watched_thread *thread)
{
    if (!thread->event.pages)
        return;

    struct drain drain = {clock, thread, now_on(CLOCK_MONOTONIC)};

    perf_event_drain(&clock->events, &thread->event, &clock->subject.code, take_sample, &drain);
    if (drain.call)
        add_switches(&drain);
}

void computing_note_wait(struct wall_clock *clock, struct watched_thread *thread,
                         const struct sighting *sighting, uint32_t stack, ais_id row)
{
    struct recent_call *latest = thread->calls;
    bool is_storage = sighting->op && sighting->cause == AIS_TIME_IO;

    if (stacks_below_scripts(&clock->ledger.stacks, stack) != stack) {
        thread->ran_ns = thread->script.confidence ? thread->ran_ns : 0;
        thread->script = (struct script_samples){SCRIPT_CONFIDENCE};
        note_base(clock, thread, stack);
    }
    if (is_storage && !thread->spent_system_ns)
        thread->spent_system_ns =
            task_system_ns(clock->subject.pid, task_of(clock, thread)->tid) + 1;

    size_t place = 0;

    while (place < KEPT_CALLS - 1 && latest[place].row != row)
        place++;
    memmove(latest + 1, latest, place * sizeof(*latest));
    *latest = (struct recent_call){row, is_storage, sighting->footprint};
}

const struct recent_call *computing_present_call(const struct wall_clock *clock,
                                                 const struct watched_thread *thread)
{
    for (const struct recent_call *call = thread->calls; call < thread->calls + KEPT_CALLS; call++)
        if (footprint_is_intact(&call->footprint, &clock->subject))
            return call;
    return NULL;
}

/*
 * Much of a call on a fast disk is CPU time, which the kernel may refuse to sample. A thread that
 * has just blocked, and whose stack is still that of such a call, is taken to be in it, as far as
 * its system time bears that out.
 */
static bool sample_running_call(struct wall_clock *clock, struct watched_thread *thread,
                                uint64_t now_ns)
{
    const struct recent_call *call = computing_present_call(clock, thread);

    if (!call || !call->is_storage)
        return false;

    uint64_t system_ns = task_system_ns(clock->subject.pid, task_of(clock, thread)->tid);
    uint64_t cpu_ns = count_difference(system_ns + SYSTEM_TIME_LAG, thread->spent_system_ns);

    cpu_ns = cpu_ns < thread->ran_ns ? cpu_ns : thread->ran_ns;
    thread->spent_system_ns += cpu_ns;
    thread->ran_ns -= cpu_ns;
    add_cpu(clock, thread, call->row, cpu_ns, now_ns);
    return true;
}

static void sample_script(struct wall_clock *clock, struct watched_thread *thread, uint64_t now_ns)
{
    struct script_samples *script = &thread->script;
    struct raw_stack raw;

    memset(&raw, 0, offsetof(struct raw_stack, frames));
    subject_renew(&clock->subject);
    if (!subject_add_scripts(&clock->subject, task_of(clock, thread), true, &raw)) {
        script->confidence -= script->confidence > 0;
        return;
    }

    uint32_t stack = raw.marker ? stacks_add(&clock->ledger.stacks, &clock->subject, &raw)
                                : stacks_push(&clock->ledger.stacks, &clock->subject, script->base,
                                              raw.frames, raw.count);

    if (stack != script->latest)
        script->whole = script->repeats = 0;
    script->confidence = SCRIPT_CONFIDENCE;
    script->latest = stack;
    script->repeats++;
    add_cpu(clock, thread,
            ledger_row(&clock->ledger, thread->account, script->whole ?: stack, NULL),
            thread->ran_ns, now_ns);
    thread->ran_ns = 0;
}

void computing_look(struct wall_clock *clock, struct watched_thread *thread, bool has_blocked,
                    uint64_t now_ns)
{
    bool kernel_is_sampled =
        thread->event.pages && !clock->events.user_mode_only && !thread->script.confidence;
    bool is_in_call =
        has_blocked && !kernel_is_sampled && sample_running_call(clock, thread, now_ns);

    /* Between brief calls it is seldom met, and what it ran there must not go to later work. */
    if ((!is_in_call || thread->ran_ns >= MOST_UNPLACED_CPU) && !thread->is_woken)
        sample_script(clock, thread, now_ns);
    if (thread->script.confidence)
        return;
    thread->ran_ns = 0;
    if (!thread->event.pages)
        place_preemptions(clock, thread, 0);
}

void computing_settle(struct wall_clock *clock, struct watched_thread *thread)
{
    computing_drain(clock, thread);
    if (thread->script.confidence && thread->script.latest && thread->ran_ns < PERF_BUFFER_NS) {
        add_cpu(clock, thread,
                ledger_row(&clock->ledger, thread->account, thread->script.latest, NULL),
                thread->ran_ns, thread->counted_ns);
        thread->ran_ns = 0;
    }
    place_preemptions(clock, thread, 0);
}
