#include "sampling/ticks.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>

#include "interrupted.h"
#include "platform/clock.h"
#include "platform/kernel.h"
#include "platform/nanoseconds.h"
#include "platform/signals.h"
#include "sampling/faults.h"
#include "sampling/holders.h"
#include "sampling/places.h"
#include "sampling/stacks.h"
#include "sampling/stalls.h"
#include "sampling/timeline.h"
#include "sampling/waits.h"
#include "signals/altstack.h"
#include "thread/thread.h"

enum {
    TICKS_PER_NAME = 32,
    /* In ticks. A thread that runs in short bursts meets the kernel's tick only by chance. */
    LONGEST_GAP = 16,
    USUAL_SILENCE = 4, /* of a perf event, in a thread that is seldom in the kernel */
    /* The calling thread's time in user mode. Most kernels count it in whole ticks. */
    THREAD_USER_CLOCK = -3,
};

static __thread struct account {
    uint64_t settled_ns; /* of the thread's CPU clock: up to here it is in the slot */
    uint64_t weighed_ns; /* and up to here it is in samples, or written off */
    uint64_t system_ns;  /* the thread's time in the kernel, at the last long gap */
    uint64_t user_ns;    /* and in user mode, at the last tick of the timer */
    uint64_t perf_ns;    /* its CPU clock at the last tick of the perf event */
    uint32_t ticks;
    struct sample first; /* with no count until there has been one */
} account;

/* Of the threads that were too short for a tick to meet them. */
static uint64_t missed_threads_ns;

/* The CPU time of this image's exec and its loader. */
static uint64_t loading_ns;

struct tick {
    struct writer *writer;
    struct interruption where;
    uint64_t now_ns;
    uint64_t weight_ns;
};

static void publish_loading_time(void)
{
    struct rprof_process *process = segment.process;

    loading_ns = clock_between(process->usage.user_ns + process->usage.system_ns,
                               kernel_clock(CLOCK_PROCESS_CPUTIME_ID));

    uint64_t loading_us = process->loading_us + loading_ns / 1000;

    rprof_store(&process->loading_us, loading_us < UINT32_MAX ? loading_us : UINT32_MAX);
}

void ticks_process_starts(bool forked)
{
    missed_threads_ns = 0;
    if (!forked)
        publish_loading_time();
}

void ticks_thread_starts(struct thread_past past)
{
    uint64_t cpu_ns = past.kind == PAST_NONE ? 0 : kernel_clock(CLOCK_THREAD_CPUTIME_ID);

    account = (struct account){.weighed_ns = cpu_ns};
    if (this_thread.writer)
        rprof_store(&this_thread.writer->slot->latest_stack, 0);
    stalls_thread_starts(cpu_ns,
                         past.kind == PAST_NONE || this_thread.tid != segment.header->owner.pid);
    if (past.kind == PAST_COUNTED) {
        account.settled_ns = cpu_ns;
    } else if (past.kind == PAST_COUNTED_UNTIL_EXEC) {
        account.settled_ns = clock_between(loading_ns, cpu_ns);
        stalls_include_exec(account.settled_ns, past.queued_ns);
    }
}

/* Brings the CPU time and, if asked, the name in the thread's slot up to date. */
static void settle(bool name)
{
    struct rprof_writer *slot = this_thread.writer->slot;
    uint64_t cpu_ns = kernel_clock(CLOCK_THREAD_CPUTIME_ID);
    uint64_t settled_ns = __atomic_exchange_n(&account.settled_ns, cpu_ns, __ATOMIC_RELAXED);

    /* Modular, so that it comes out right even if a tick has got in between. */
    rprof_add_shared(&slot->cpu_ns, cpu_ns - settled_ns);
    if (name)
        kernel(SYS_prctl, PR_GET_NAME, slot->name);
}

/* The most CPU time that passes between two ticks of a thread that has a CPU to itself. */
static uint64_t longest_tick_ns(void)
{
    bool timed = this_ticker.in_effect.unit == RPROF_NANOSECONDS;

    return sampler_jiffy_ns() + (timed ? this_ticker.in_effect.interval : 0);
}

/*
 * A thread shorter than the period is met with a chance in proportion to its length, so one that is
 * met stands for a whole period. That comes out of the time of those that were not.
 */
static uint64_t claim_missed(uint64_t most_ns)
{
    uint64_t missed_ns = __atomic_exchange_n(&missed_threads_ns, 0, __ATOMIC_RELAXED);
    uint64_t claimed_ns = missed_ns < most_ns ? missed_ns : most_ns;

    rprof_add_shared(&missed_threads_ns, missed_ns - claimed_ns);
    return claimed_ns;
}

/*
 * A sample weighs the time before it. So a thread's first is short by as much, on average, as is
 * left over after its last, and is given that.
 */
static void top_up_first_sample(struct writer *writer)
{
    struct sample rest = account.first;
    uint64_t most_ns = (this_ticker.perf.period ? USUAL_SILENCE : 1) * longest_tick_ns();

    rest.count = 0;
    rest.weight = clock_between(account.weighed_ns, account.settled_ns);
    if (rest.weight > most_ns)
        return;
    account.weighed_ns += rest.weight;
    rest.weight += claim_missed(clock_between(account.settled_ns, sampler_timer_period_ns()));
    sample_record(writer, rest);
    places_add(rest.weight, 0);
}

static void close_account(uint64_t cpu_ns)
{
    if (!account.first.count && !stalls_are_possible(cpu_ns))
        return;

    uint64_t mask = signals_block_all();
    struct writer *writer = agent_writer();

    if (writer) {
        if (account.first.count)
            top_up_first_sample(writer);
        stalls_thread_ends(writer, cpu_ns);
        writer_leave(writer);
    }
    account.first.count = 0;
    signals_set_mask(mask);
}

void ticks_thread_ends(void)
{
    settle(true);
    if (!account.ticks && account.settled_ns < sampler_timer_period_ns())
        rprof_add_shared(&missed_threads_ns, account.settled_ns - account.weighed_ns);
    close_account(account.settled_ns);
}

void ticks_settle(void)
{
    settle(false);
}

void ticks_image_ends(void)
{
    close_account(kernel_clock(CLOCK_THREAD_CPUTIME_ID));
}

/*
 * A long gap is either one long system call, which this sample follows, or a stretch with the
 * signal blocked behind the agent's back, of which it knows nothing. The kernel's count tells
 * which.
 */
static uint64_t believable(uint64_t gap_ns, uint64_t tick_ns)
{
    struct rusage usage = {0};

    kernel(SYS_getrusage, RUSAGE_THREAD, &usage);

    uint64_t system_ns = timeval_ns(usage.ru_stime);
    uint64_t in_kernel_ns = clock_between(account.system_ns, system_ns);

    account.system_ns = system_ns;
    if (gap_ns <= LONGEST_GAP * tick_ns + in_kernel_ns)
        return gap_ns;
    /* Less than half is no one call, but many along the way. */
    return tick_ns + (in_kernel_ns > gap_ns / 2 ? in_kernel_ns : 0);
}

/* A fault leaves no sign in the context, but the tick then adds nothing to the user time. */
static bool tick_met_kernel(const ucontext_t *context)
{
    uint64_t before_ns = account.user_ns;

    account.user_ns = kernel_clock(THREAD_USER_CLOCK);
    return account.user_ns == before_ns || interrupted_system_call(context);
}

static uint64_t unweighed_ns(void)
{
    return clock_between(account.weighed_ns, account.settled_ns);
}

/*
 * A perf event is silent when a period ends in the kernel. The next timer tick that lands there
 * claims those periods. If none does for long, nothing is known of them.
 */
static uint64_t claim_beside_perf(enum tick_source source, bool in_kernel)
{
    const struct perf_event *perf = &this_ticker.perf;

    if (this_ticker.in_effect.unit != RPROF_NANOSECONDS)
        return source == TICK_PERF || in_kernel ? unweighed_ns() : 0;
    if (account.perf_ns < perf->since_ns)
        account.perf_ns = account.weighed_ns = perf->since_ns;
    if (source == TICK_PERF) {
        account.perf_ns = account.settled_ns;
        return unweighed_ns() < perf->period ? unweighed_ns() : perf->period;
    }

    uint64_t present_ns = clock_between(account.perf_ns, account.settled_ns) % perf->period;
    uint64_t silent_ns = clock_between(present_ns, unweighed_ns());

    if (in_kernel)
        return silent_ns > perf->period / 2 ? silent_ns : 0;
    if (silent_ns > LONGEST_GAP * longest_tick_ns())
        account.weighed_ns += silent_ns;
    return 0;
}

static uint64_t weigh(enum tick_source source, bool in_kernel)
{
    uint64_t claimed_ns =
        this_ticker.perf.mapping ? claim_beside_perf(source, in_kernel) : unweighed_ns();
    uint64_t tick_ns = longest_tick_ns();

    account.weighed_ns += claimed_ns;
    return claimed_ns > LONGEST_GAP * tick_ns ? believable(claimed_ns, tick_ns) : claimed_ns;
}

static void record(void *argument)
{
    const struct tick *tick = argument;
    const struct rprof_writer *slot = this_thread.writer->slot;
    struct sample sample = {RPROF_SAMPLE_CPU, .count = 1, .weight = tick->weight_ns,
                            .end_ns = tick->now_ns};

    if (!stalls_count(tick->writer, &tick->where) && !tick->weight_ns)
        return;

    const struct stack *walk = unwind_context(tick->writer, tick->where.context);

    sample.stack = stack_intern(tick->writer, walk);
    stalls_place(tick->writer, &sample);
    if (!tick->weight_ns)
        return;
    if (slot->call_start_ns && !slot->call_op && walk && walk->in_handler) {
        waits_leave_out(tick->weight_ns, tick->now_ns);
    } else if (slot->call_start_ns) {
        sample.op = slot->call_op;
        sample.object = slot->call_file;
        sample.cause = sample.op ? 0 : slot->call_interface;
    }
    sample_record(tick->writer, sample);
    rprof_release(&this_thread.writer->slot->latest_stack, sample.stack);
    holders_refresh();
    if (!slot->call_start_ns)
        holders_blame(tick->writer, sample, 0, 0);
    if (!account.first.count)
        account.first = sample;

    struct rprof_record streamed = {
        .time_ns = tick->now_ns,
        .pc = interrupted_pc(tick->where.context),
        .weight_ns = tick->weight_ns,
        .stack = sample.stack,
        .thread = this_thread.tid,
        .cpu = places_add(tick->weight_ns, 0),
    };

    if (device_is_streaming(&sampler.device))
        device_stream(&sampler.device, &streamed);
    timeline_poll(tick->now_ns);
}

void ticks_take(enum tick_source source, ucontext_t *context)
{
    settle(account.ticks++ % TICKS_PER_NAME == 0);

    struct interruption where = {
        .context = context,
        .cpu_ns = account.settled_ns,
        .in_kernel = source == TICK_TIMER && tick_met_kernel(context),
        .fault_address = faults_take_address(),
    };
    bool is_for_fault = source == TICK_PERF && where.fault_address;
    struct tick tick = {NULL, where, clock_now(),
                        is_for_fault ? 0 : weigh(source, where.in_kernel)};

    /* Before changing stacks: a writer knows who holds it by the depth of the stack. */
    if ((tick.weight_ns || where.in_kernel || is_for_fault) && (tick.writer = agent_writer())) {
        altstack_run(record, &tick);
        writer_leave(tick.writer);
    }
    sampler_poll(tick.now_ns);
    if (source == TICK_TIMER)
        hooks.timer_ticked(context);
}
