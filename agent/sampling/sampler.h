/*
 * The CPU as a device: its configuration, and what makes each thread tick. Safe in a signal
 * handler.
 *
 * Every thread has a timer on its own CPU time, which fires no faster than the kernel's tick. For
 * shorter intervals and for hardware counters a perf event joins it.
 */
#pragma once

#include <signal.h>

#include "sampling/device.h"

enum tick_source {
    TICK_NONE, /* the signal is the program's */
    TICK_TIMER,
    TICK_PERF,
};

struct sampler {
    bool on;
    bool used_perf;
    rprof_ref notes[2]; /* the published reasons for falling back on the timer */
    struct device device;
};

/* The calling thread's. */
struct ticker {
    int signal; /* 0 while it is stopped */
    int timer;
    long perf; /* 0 if there is none */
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

void sampler_start(int signal);
void sampler_stop(void);

/* Applies what the service's users have asked for, if that has changed. No writer is held. */
void sampler_poll(uint64_t now_ns);

enum tick_source sampler_source(const siginfo_t *info);

/* The period of the kernel's tick. */
uint64_t sampler_jiffy_ns(void);

/* The CPU time between the calling thread's samples, if its timer takes them all; else 0. */
uint64_t sampler_timer_period_ns(void);
