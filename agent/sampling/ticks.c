#include "sampling/ticks.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>

#include "async/watch.h"
#include "interrupted.h"
#include "lifecycle/agent.h"
#include "platform/clock.h"
#include "platform/kernel.h"
#include "sampling/altstack.h"
#include "sampling/places.h"
#include "sampling/stacks.h"
#include "sampling/timeline.h"

enum {
    TICKS_PER_NAME = 32,
    /* In ticks. A thread that runs in short bursts meets the kernel's tick only by chance. */
    LONGEST_GAP = 16,
    LONGEST_DEBT = 4,
};

static __thread struct account {
    uint64_t settled_ns; /* of the thread's CPU clock: up to here it is in the slot */
    uint64_t weighed_ns; /* and up to here it is in samples, or written off */
    uint64_t system_ns;  /* the thread's time in the kernel, at the last long gap */
    uint32_t ticks;
} account;

struct tick {
    struct writer *writer;
    const ucontext_t *context;
    uint64_t now_ns;
    uint64_t weight_ns;
};

static uint64_t thread_cpu_ns(void)
{
    struct timespec time = {0};

    kernel(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

void ticks_thread_starts(enum thread_past past)
{
    uint64_t cpu_ns = past == PAST_NONE ? 0 : thread_cpu_ns();

    account =
        (struct account){.settled_ns = past == PAST_COUNTED ? cpu_ns : 0, .weighed_ns = cpu_ns};
}

void ticks_settle(bool name)
{
    struct rprof_writer *slot = this_thread.writer->slot;
    uint64_t cpu_ns = thread_cpu_ns();
    uint64_t settled_ns = __atomic_exchange_n(&account.settled_ns, cpu_ns, __ATOMIC_RELAXED);

    /* Modular, so that it comes out right even if a tick has got in between. */
    rprof_add_shared(&slot->cpu_ns, cpu_ns - settled_ns);
    if (name)
        kernel(SYS_prctl, PR_GET_NAME, slot->name);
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

    uint64_t system_ns =
        (uint64_t)usage.ru_stime.tv_sec * 1000000000 + (uint64_t)usage.ru_stime.tv_usec * 1000;
    uint64_t most_ns = LONGEST_GAP * tick_ns + clock_between(account.system_ns, system_ns);

    account.system_ns = system_ns;
    return gap_ns <= most_ns ? gap_ns : most_ns - (LONGEST_GAP - 1) * tick_ns;
}

/*
 * A perf event sees only user mode, and so claims no more than its interval. What is left was spent
 * in the kernel, and goes to the next timer tick that lands in a system call, or before long to
 * any.
 */
static uint64_t weigh(enum tick_source source, const ucontext_t *context)
{
    uint64_t owed_ns = clock_between(account.weighed_ns, account.settled_ns);
    uint64_t interval = this_ticker.in_effect.interval;
    bool timed = this_ticker.in_effect.unit == RPROF_NANOSECONDS;
    uint64_t tick_ns = sampler_jiffy_ns() + (timed ? interval : 0);

    if (source == TICK_PERF && timed && owed_ns > interval)
        owed_ns = interval;
    if (source == TICK_TIMER && this_ticker.perf && !interrupted_system_call(context) &&
        (!timed || owed_ns < LONGEST_DEBT * tick_ns))
        return 0;
    account.weighed_ns += owed_ns;
    return owed_ns > LONGEST_GAP * tick_ns ? believable(owed_ns, tick_ns) : owed_ns;
}

static void record(void *argument)
{
    const struct tick *tick = argument;
    const struct rprof_writer *slot = this_thread.writer->slot;
    struct rprof_sample sample = {.cpu_samples = 1, .cpu_ns = tick->weight_ns};

    sample.stack = stack_intern(tick->writer, unwind_context(tick->writer, tick->context));
    if (slot->call_start_ns) {
        sample.op = slot->call_op;
        sample.file = slot->call_file;
    }
    stack_weigh(tick->writer, sample);

    struct rprof_record streamed = {
        .time_ns = tick->now_ns,
        .pc = interrupted_pc(tick->context),
        .weight_ns = tick->weight_ns,
        .stack = sample.stack,
        .thread = this_thread.tid,
        .cpu = places_add(tick->weight_ns, 0),
    };

    if (device_is_streaming(&sampler.device))
        device_stream(&sampler.device, &streamed);
    timeline_poll(this_thread.tid, tick->now_ns);
}

void ticks_take(enum tick_source source, ucontext_t *context)
{
    ticks_settle(account.ticks++ % TICKS_PER_NAME == 0);

    struct tick tick = {NULL, context, clock_now(), weigh(source, context)};

    /* Before changing stacks: a writer knows who holds it by the depth of the stack. */
    if (tick.weight_ns && (tick.writer = agent_writer())) {
        altstack_run(record, &tick);
        writer_leave(tick.writer);
    }
    sampler_poll(tick.now_ns);
    if (source == TICK_TIMER) {
        async_tick();
        async_resume_wait(context);
    }
}
