/*
 * What a time namespace adds to its clocks. Agent and reader both take it off again, so that they
 * agree on every instant and on who a process is. It calls nothing, so that the agent can use it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    RPROF_TICK_NS = 10 * 1000 * 1000, /* USER_HZ is 100 on every architecture that we run on */
};

struct rprof_clock_offsets {
    int64_t monotonic_ns;
    int64_t boot_ns;
};

/* The next number in the text, or 0. */
static inline int64_t rprof_next_signed(const char **at)
{
    bool negative = false;
    int64_t value = 0;

    for (; **at && (**at < '0' || **at > '9'); ++*at)
        negative = **at == '-';
    for (; **at >= '0' && **at <= '9'; ++*at)
        value = value * 10 + (**at - '0');
    return negative ? -value : value;
}

/* From /proc/PID/timens_offsets: "monotonic SECONDS NS", then "boottime SECONDS NS". */
static inline struct rprof_clock_offsets rprof_parse_clock_offsets(const char *text)
{
    int64_t ns[2];

    for (int i = 0; i < 2; i++) {
        ns[i] = rprof_next_signed(&text) * 1000000000;
        ns[i] += rprof_next_signed(&text);
    }
    return (struct rprof_clock_offsets){ns[0], ns[1]};
}

/* /proc shifts a start time for whoever reads it, modulo 2^64 ns, and then rounds it down. */
static inline uint64_t rprof_unshifted_ticks(uint64_t ticks, struct rprof_clock_offsets offsets)
{
    return (ticks * RPROF_TICK_NS - (uint64_t)offsets.boot_ns + RPROF_TICK_NS - 1) / RPROF_TICK_NS;
}

/* Whether that may come out one tick off. */
static inline bool rprof_ticks_are_rough(struct rprof_clock_offsets offsets)
{
    return offsets.boot_ns < 0 || offsets.boot_ns % RPROF_TICK_NS;
}
