/*
 * The CPU as a device: its configuration, and what makes each thread tick. Safe in a signal
 * handler.
 *
 * Every thread has a timer on its own CPU time. That is cheap to set up, but fires only at the
 * kernel's tick, which periodic work keeps in step with. So a perf event takes over in user mode
 * once the thread has proved busy, or from the start for a short interval or a hardware counter.
 */
#pragma once

#include <signal.h>

#include "sampling/device.h"
#include "sampling/perf.h"

enum tick_source {
    TICK_NONE, /* the signal is the program's */
    TICK_TIMER,
    TICK_PERF,
};

struct sampler {
    bool on;
    rprof_ref notes[2]; /* the published reasons for falling back on the timer */
    struct device device;
};

/* When it was last decided whether a thread should have a perf event. */
struct review {
    uint64_t time_ns;
    uint64_t due_ns;
    uint64_t switches;
    uint32_t postponements;
};

/* The calling thread's. */
struct ticker {
    int signal; /* 0 while it is stopped */
    int timer;  /* negative if there is none */
    struct perf_event perf;
    struct perf_event faults;
    struct review review;
    struct rprof_configuration wanted;
    struct rprof_configuration in_effect;
    rprof_ref note;
};

extern INTERNAL struct sampler sampler;
extern INTERNAL __thread struct ticker this_ticker;

static inline bool sampler_is_on(void)
{
    return sampler.on;
}

void sampler_process_starts(bool forked);

/* From then on sampling does not start: in this image, if that is yet to come, or in a child. */
void sampler_becomes_traced(void);
bool sampler_is_traced(void);

/* Before it starts, in an image that a tick would crash. The reader samples that from outside. */
void sampler_stays_off(void);

void sampler_start(int signal);
void sampler_stop(void);
/* The timer goes on alone, until the next review opens another event. */
void sampler_drop_perf(void);
/* Takes their timers from as many threads as the limit on queued signals now requires. */
void sampler_fit_timers(void);
/* For good, on every thread. The agent has stood down, and none of them is inside it. */
void sampler_stop_all(void);

/*
 * Applies what the service's users have asked for, and starts or stops the thread's perf event as
 * that falls due. For ticks, and for waits too: a thread may sleep through every tick. No writer is
 * held.
 */
void sampler_poll(uint64_t now_ns);

/* With signals blocked. Returns as perf_start(), and on failure keeps the earlier period. */
long sampler_signal_faults(uint32_t period);

enum tick_source sampler_source(const siginfo_t *info);

/* The period of the kernel's tick. */
uint64_t sampler_jiffy_ns(void);

/* The CPU time between the calling thread's samples, if its timer takes them all; else 0. */
uint64_t sampler_timer_period_ns(void);
