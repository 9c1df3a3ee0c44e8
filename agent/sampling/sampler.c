#include "sampling/sampler.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "platform/clock.h"
#include "platform/kernel.h"
#include "platform/nanoseconds.h"
#include "platform/signals.h"
#include "publish/gaps.h"
#include "rprof/interval.h"
#include "sampling/budget.h"
#include "sampling/random.h"
#include "thread/thread.h"

enum {
    RING_SLOTS = 8192,
    /* A process that is over by then would spend longer on its first stack walk than on its work.
     */
    TRIVIAL_PROCESS_NS = 250 * 1000,
    EVERY_TICK_NS = 1000,
    /* The first perf event on an idle machine takes the kernel over 10 ms to open. */
    BUSY_THREAD_NS = 40 * 1000 * 1000,
    REVIEW_PERIOD_NS = 40 * 1000 * 1000,
    MOST_POSTPONEMENTS = 100,
    /* A perf event adds about 3 us to each of its thread's context switches. */
    LEAST_NS_PER_SWITCH = 200 * 1000,
    SIGNALS_RESERVED = 256,
};

static struct gap bad_setting = {
    "sampling-setting",
    "AIS_STATS_INTERVAL or AIS_STATS_METHOD was not understood or is out of range, so the default "
    "was used; give a time from 100us to 1s, a count from 250k to 4G for cycles or instructions, "
    "or off",
};
static struct gap turned_off = {
    "sampling-off",
    "sampling was turned off, so there are no functions or stacks; unset AIS_STATS_INTERVAL or "
    "leave out --interval to have them",
};
static struct gap under_tracer = {
    "traced",
    "a process asked to be traced, and was not sampled because its tracer would see each sample as "
    "a signal; run it without the debugger to have its functions",
};
static struct gap no_timer = {
    "no-sampling-timer",
    "some threads had no timer, as ulimit -i leaves too few or timer_create failed, so they were "
    "sampled in user mode or not at all; raise ulimit -i, or allow that call",
};
static struct gap perf_refused = {
    "perf-refused",
    "perf_event_open was refused or unsafe, so threads were sampled at the kernel's tick, which "
    "can "
    "skew a loop that runs to a clock; set kernel.perf_event_paranoid to 2 and raise ulimit -l, or "
    "under seccomp allow the call and use --interval 500us",
};
static struct gap no_counter = {
    "no-hardware-counter",
    "this machine has no hardware counter that can sample, so a CPU-time timer sampled instead; "
    "use the method host-trap",
};

static bool traced;
static bool stays_off;
struct sampler sampler;
__thread struct ticker this_ticker;

/* Each timer holds a queued signal, which the kernel charges to the user. */
static struct budget timers = {RLIMIT_SIGPENDING, SIGNALS_RESERVED};

static const struct rprof_configuration by_default = {RPROF_HOST_TRAP, RPROF_NANOSECONDS,
                                                      RPROF_DEFAULT_INTERVAL_NS};

static struct rprof_configuration read_settings(void)
{
    struct rprof_configuration chosen;

    if (rprof_parse_method(agent_setting("AIS_STATS_METHOD"), &chosen) &&
        rprof_parse_interval(agent_setting("AIS_STATS_INTERVAL"), &chosen) &&
        (chosen.method == RPROF_METHOD_NONE ||
         rprof_offer_covers(rprof_cpu_offer(chosen.unit), &chosen)))
        return chosen;
    gap_note(&bad_setting);
    return by_default;
}

void sampler_process_starts(bool forked)
{
    struct rprof_configuration standing = forked ? sampler.device.standing : read_settings();

    /* Neither timers nor perf mappings are inherited. */
    this_ticker = (struct ticker){0};
    timers.taken = 0;
    perf_process_starts();
    sampler = (struct sampler){.device = {.ring_slots = RING_SLOTS, .standing = standing}};
    if (stays_off)
        return;
    if (traced || standing.method == RPROF_METHOD_NONE) {
        gap_note(traced ? &under_tracer : &turned_off);
        return;
    }
    for (unsigned unit = 0; unit < RPROF_MAX_OFFERS; unit++)
        sampler.device.offers[unit] = *rprof_cpu_offer(unit);
    sampler.on = device_publish(&sampler.device, RPROF_DEVICE_CPU, 0);
}

void sampler_stays_off(void)
{
    stays_off = true;
}

void sampler_becomes_traced(void)
{
    traced = true;
    if (sampler.on)
        gap_note(&under_tracer);
}

bool sampler_is_traced(void)
{
    return traced;
}

uint64_t sampler_jiffy_ns(void)
{
    static uint64_t known;
    struct timespec resolution = {.tv_nsec = RPROF_DEFAULT_INTERVAL_NS};

    if (!rprof_load(&known)) {
        kernel(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &resolution);
        rprof_store(&known, (uint64_t)resolution.tv_nsec);
    }
    return rprof_load(&known);
}

/* From the start. The default never does, whatever the kernel's tick. */
static bool needs_perf(struct rprof_configuration wanted)
{
    return wanted.method == RPROF_STOCHASTIC ||
           (wanted.interval != by_default.interval && wanted.interval < sampler_jiffy_ns());
}

uint64_t sampler_timer_period_ns(void)
{
    struct rprof_configuration in_effect = this_ticker.in_effect;

    if (in_effect.method != RPROF_HOST_TRAP || needs_perf(in_effect))
        return 0;
    return in_effect.interval > sampler_jiffy_ns() ? in_effect.interval : sampler_jiffy_ns();
}

/* What makes a thread tick, where another can find it even after the thread has gone. */
struct sources {
    bool has_timer;
    int timer;
    struct perf_event perf;
    struct perf_event faults;
};

static void record_sources(void)
{
    struct writer *writer = this_thread.writer;
    struct sources *sources = writer ? writer_part(writer, PART_TICKER, sizeof(*sources)) : NULL;

    if (sources)
        *sources = (struct sources){this_ticker.signal && this_ticker.timer >= 0, this_ticker.timer,
                                    this_ticker.perf, this_ticker.faults};
}

/*
 * The first expiry is random, so that threads shorter than the interval have their chance. The wait
 * for the kernel's next tick is random already, and counts towards it. Beside a perf event, the
 * timer looks for time in the kernel at every tick.
 */
static void set_timer(void)
{
    uint64_t interval_ns =
        this_ticker.perf.mapping ? EVERY_TICK_NS : this_ticker.in_effect.interval;
    bool first_thread = this_thread.tid == segment.header->owner.pid;
    uint64_t expiry_ns = (first_thread ? TRIVIAL_PROCESS_NS : 1000) +
                         random_below(clock_between(sampler_jiffy_ns(), interval_ns));
    struct itimerspec times = {timespec_of(interval_ns), timespec_of(expiry_ns)};

    record_sources();
    if (this_ticker.timer >= 0)
        kernel(SYS_timer_settime, this_ticker.timer, 0, &times, NULL);
}

static void fall_back(long error)
{
    bool missing = this_ticker.wanted.method == RPROF_STOCHASTIC &&
                   (error == -ENOENT || error == -EOPNOTSUPP || error == -ENODEV);
    struct gap *gap = missing ? &no_counter : &perf_refused;
    rprof_ref *note = &sampler.notes[missing];
    struct writer *writer = rprof_load(note) ? NULL : agent_writer();

    gap_note(gap);
    if (writer) {
        rprof_release(note, writer_text(writer, gap->message, strlen(gap->message), NEED_ROW));
        writer_leave(writer);
    }
    this_ticker.note = rprof_acquire(note);
    this_ticker.in_effect = by_default;
    if (this_ticker.wanted.method == RPROF_HOST_TRAP)
        this_ticker.in_effect.interval = sampler_jiffy_ns();
}

static long start_perf(enum perf_need need)
{
    return perf_start(&this_ticker.perf, this_ticker.in_effect, this_ticker.signal, need);
}

static void configure(struct rprof_configuration wanted)
{
    long error;

    perf_stop(&this_ticker.perf);
    this_ticker.wanted = this_ticker.in_effect = wanted;
    this_ticker.note = 0;
    this_ticker.review.due_ns = this_ticker.review.time_ns + REVIEW_PERIOD_NS;
    if (needs_perf(wanted) && (error = start_perf(PERF_ASKED_FOR)))
        fall_back(error);
    if (this_ticker.timer < 0 && !this_ticker.perf.mapping)
        start_perf(PERF_IF_HARMLESS);
    set_timer();
}

/* It takes half the rate of switches to start an event that it takes to stop one. */
static bool perf_is_worthwhile(const struct rusage *usage, uint64_t switches, uint64_t span_ns)
{
    uint64_t least_ns = this_ticker.perf.mapping ? LEAST_NS_PER_SWITCH : 2 * LEAST_NS_PER_SWITCH;

    return this_ticker.timer < 0 ||
           (timeval_ns(usage->ru_utime) + timeval_ns(usage->ru_stime) >= BUSY_THREAD_NS &&
            switches * least_ns <= span_ns);
}

static void add_perf(void)
{
    struct review *review = &this_ticker.review;
    long error = start_perf(PERF_IF_HARMLESS);

    if (!error) {
        set_timer();
    } else if (error != -EBUSY) {
        review->due_ns = UINT64_MAX;
        gap_note(&perf_refused);
    } else if (++review->postponements < MOST_POSTPONEMENTS) {
        review->due_ns = review->time_ns;
    } else {
        gap_note(&perf_refused);
    }
}

void sampler_drop_perf(void)
{
    uint64_t mask = signals_block_all();

    if (this_ticker.perf.mapping) {
        perf_stop(&this_ticker.perf);
        set_timer();
    }
    signals_set_mask(mask);
}

static void review_perf(uint64_t now_ns)
{
    struct review before = this_ticker.review;
    struct rusage usage = {0};

    kernel(SYS_getrusage, RUSAGE_THREAD, &usage);

    uint64_t switches = usage.ru_nvcsw + usage.ru_nivcsw;
    bool worthwhile = needs_perf(this_ticker.in_effect) ||
                      perf_is_worthwhile(&usage, switches - before.switches,
                                         clock_between(before.time_ns, now_ns));

    this_ticker.review =
        (struct review){now_ns, now_ns + REVIEW_PERIOD_NS, switches, before.postponements};
    if (worthwhile && !this_ticker.perf.mapping)
        add_perf();
    else if (!worthwhile && this_ticker.perf.mapping)
        sampler_drop_perf();
}

static void grant(const struct device_request *wish)
{
    if (!same_configuration(wish->configuration, this_ticker.wanted))
        configure(wish->configuration);
    device_acknowledge(&sampler.device, wish, this_ticker.in_effect, this_ticker.note);
}

void sampler_poll(uint64_t now_ns)
{
    if (!this_ticker.signal)
        return;

    struct device_request wish = device_requested(&sampler.device, now_ns);

    if (likely(same_configuration(wish.configuration, this_ticker.wanted) &&
               wish.generation == rprof_load(&sampler.device.record->acknowledged) &&
               now_ns < this_ticker.review.due_ns))
        return;

    uint64_t mask = signals_block_all();

    if (this_ticker.signal) {
        grant(&wish);
        if (now_ns >= this_ticker.review.due_ns)
            review_perf(now_ns);
    }
    signals_set_mask(mask);
}

static int create_timer(int signal)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID,
        .sigev_signo = signal,
        .sigev_value.sival_ptr = &sampler,
        ._sigev_un._tid = (pid_t)this_thread.tid,
    };
    int timer = -1;

    if (budget_take(&timers, 1) &&
        kernel(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0)
        return timer;
    budget_return(&timers, 1);
    gap_add(&no_timer, 1);
    return -1;
}

/* Another thread may have done so. The kernel is slow to reuse a number. */
static bool delete_timer(int timer)
{
    if (kernel(SYS_timer_delete, timer) != 0)
        return false;
    budget_return(&timers, 1);
    return true;
}

void sampler_fit_timers(void)
{
    for (struct writer *writer = writer_first(); writer && !budget_take(&timers, 0);
         writer = writer->next) {
        const struct sources *sources = writer->parts[PART_TICKER];

        if (sources && sources->has_timer && delete_timer(sources->timer))
            gap_add(&no_timer, 1);
    }
}

void sampler_start(int signal)
{
    this_ticker = (struct ticker){0};
    /* A forked child inherits the signal even if its own segment has no room for samples. */
    if (!sampler.on || !this_thread.writer)
        return;

    uint64_t now_ns = clock_now();
    struct device_request wish = device_requested(&sampler.device, now_ns);

    this_ticker.timer = create_timer(signal);
    this_ticker.review.time_ns = now_ns;
    this_ticker.signal = signal;
    grant(&wish);
}

long sampler_signal_faults(uint32_t period)
{
    struct perf_event next;
    long error = this_ticker.signal ? perf_start_faults(&next, period, this_ticker.signal) : -EBUSY;

    if (!error) {
        perf_stop(&this_ticker.faults);
        this_ticker.faults = next;
        record_sources();
    }
    return error;
}

void sampler_stop(void)
{
    if (!this_ticker.signal)
        return;
    this_ticker.signal = 0;
    perf_stop(&this_ticker.perf);
    perf_stop(&this_ticker.faults);
    if (this_ticker.timer >= 0)
        delete_timer(this_ticker.timer);
    record_sources();
}

void sampler_stop_all(void)
{
    for (struct writer *writer = writer_first(); writer; writer = writer->next) {
        struct sources *sources = writer->parts[PART_TICKER];

        if (!sources)
            continue;
        perf_stop(&sources->perf);
        perf_stop(&sources->faults);
        if (sources->has_timer)
            kernel(SYS_timer_delete, sources->timer);
    }
}

enum tick_source sampler_source(const siginfo_t *info)
{
    if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &sampler)
        return TICK_TIMER;

    bool expected =
        info->si_signo == this_ticker.perf.signal || info->si_signo == this_ticker.faults.signal;

    return info->si_code == POLL_IN && expected ? TICK_PERF : TICK_NONE;
}
