/*
 * The offsets of the process's time namespace, which a fork, an exec or setns may change. Reading
 * them from /proc would slow a short process, so that waits until a clock has moved against the
 * wall clock, which no namespace shifts. Safe in a signal handler.
 */
#pragma once

#include "platform/compiler.h"
#include "rprof/clock_offsets.h"

struct time_namespace {
    struct rprof_clock_offsets offsets;
    /* What the wall clock read when these clocks read 0. Both are 0 if nothing is known. */
    uint64_t monotonic_epoch_ns;
    uint64_t boot_epoch_ns;
};

extern INTERNAL struct time_namespace time_namespace;

/* Just before the namespace may change, and then with what this left in `time_namespace`. */
void time_namespace_may_change(void);
void time_namespace_follow(struct time_namespace before);

/* Of an instant on the agent's clock. A second reading would be off by any preemption between. */
static inline uint64_t time_namespace_wall_ns(uint64_t time_ns)
{
    return time_ns + time_namespace.offsets.monotonic_ns + time_namespace.monotonic_epoch_ns;
}
