#include "sampling/sampler.h"

#include <errno.h>
#include <string.h>
#include <time.h>

#include "platform/clock.h"
#include "platform/kernel.h"
#include "platform/signals.h"
#include "publish/gaps.h"
#include "rprof/interval.h"
#include "sampling/perf.h"
#include "sampling/random.h"
#include "thread/thread.h"

enum {
    RING_SLOTS = 8192,
    /* A process that is over by then would spend longer on its first stack walk than on its work.
     */
    TRIVIAL_PROCESS_NS = 250 * 1000,
    SECOND_NS = 1000 * 1000 * 1000,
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
static struct gap no_timer = {
    "no-sampling-timer",
    "timer_create failed, so some threads were not sampled; raise ulimit -i, or allow that call",
};
static struct gap perf_refused = {
    "perf-refused",
    "perf_event_open was refused, so a CPU-time timer sampled instead, at most once per kernel "
    "tick; set kernel.perf_event_paranoid to 2 or less, and allow that call in the container",
};
static struct gap no_counter = {
    "no-hardware-counter",
    "this machine has no hardware counter that can sample, so a CPU-time timer sampled instead; "
    "use the method host-trap",
};

struct sampler sampler;
__thread struct ticker this_ticker;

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
    sampler = (struct sampler){.device = {.ring_slots = RING_SLOTS, .standing = standing}};
    if (standing.method == RPROF_METHOD_NONE) {
        gap_note(&turned_off);
        return;
    }
    for (unsigned unit = 0; unit < RPROF_MAX_OFFERS; unit++)
        sampler.device.offers[unit] = *rprof_cpu_offer(unit);
    sampler.on = device_publish(&sampler.device, RPROF_DEVICE_CPU, 0);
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

/* The default never does, whatever the kernel's tick. */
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

static struct timespec timespec_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / SECOND_NS), (long)(ns % SECOND_NS)};
}

/*
 * The first expiry is random, so that threads shorter than the interval have their chance. The wait
 * for the kernel's next tick is random already, and counts towards it.
 */
static void set_timer(uint64_t interval_ns)
{
    bool first_thread = this_thread.tid == segment.header->owner.pid;
    uint64_t expiry_ns = (first_thread ? TRIVIAL_PROCESS_NS : 1000) +
                         random_below(clock_between(sampler_jiffy_ns(), interval_ns));
    struct itimerspec times = {timespec_of(interval_ns), timespec_of(expiry_ns)};

    kernel(SYS_timer_settime, this_ticker.timer, 0, &times, NULL);
}

static void stop_perf(void)
{
    if (this_ticker.perf)
        perf_stop(this_ticker.perf);
    this_ticker.perf = 0;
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

static void configure(struct rprof_configuration wanted)
{
    stop_perf();
    this_ticker.wanted = this_ticker.in_effect = wanted;
    this_ticker.note = 0;
    if (needs_perf(wanted)) {
        rprof_store(&sampler.used_perf, true);

        long perf = perf_start(wanted, this_ticker.signal);

        if (kernel_failed(perf))
            fall_back(perf);
        else
            this_ticker.perf = perf;
    }
    set_timer(this_ticker.perf ? sampler_jiffy_ns() : this_ticker.in_effect.interval);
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
               wish.generation == rprof_load(&sampler.device.record->acknowledged)))
        return;

    uint64_t mask = signals_block_all();

    if (this_ticker.signal)
        grant(&wish);
    signals_set_mask(mask);
}

void sampler_start(int signal)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID,
        .sigev_signo = signal,
        .sigev_value.sival_ptr = &sampler,
        ._sigev_un._tid = (pid_t)this_thread.tid,
    };

    this_ticker = (struct ticker){0};
    /* A forked child inherits the signal even if its own segment has no room for samples. */
    if (!sampler.on || !this_thread.writer)
        return;
    if (kernel(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &this_ticker.timer) != 0) {
        gap_add(&no_timer, 1);
        return;
    }

    struct device_request wish = device_requested(&sampler.device, clock_now());

    this_ticker.signal = signal;
    grant(&wish);
}

void sampler_stop(void)
{
    if (!this_ticker.signal)
        return;
    this_ticker.signal = 0;
    stop_perf();
    kernel(SYS_timer_delete, this_ticker.timer);
}

enum tick_source sampler_source(const siginfo_t *info)
{
    if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &sampler)
        return TICK_TIMER;
    return info->si_code == POLL_IN && rprof_load(&sampler.used_perf) ? TICK_PERF : TICK_NONE;
}
