/*
 * CLOCK_MONOTONIC, as it reads outside any time namespace, at the price of reading the cycle
 * counter. Safe in a signal handler.
 *
 * A young process asks the kernel's clock, and so calibrates the counter at no cost. From then on
 * the counter is used, and set by the clock again every few milliseconds. Two readings may be out
 * of order by some nanoseconds: subtract them with clock_between().
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cpu.h"
#include "platform/compiler.h"

struct clock {
    uint64_t set_at;   /* in cycles */
    uint64_t good_for; /* in cycles; 0 while the counter is not to be used */
    uint64_t scale;    /* nanoseconds per cycle, times 2^32; fixed once it is used */
    uint64_t offset_ns;
};

extern INTERNAL struct clock clock_state;

/* Asks the kernel's clock. */
uint64_t clock_exact(void);
uint64_t clock_synchronize(void);

/* Whether the kernel does. The first call opens a file. */
bool clock_trusts_counter(void);

ALWAYS_INLINE uint64_t clock_scaled(uint64_t cycles)
{
    return (uint64_t)((unsigned __int128)cycles * clock_state.scale >> 32);
}

ALWAYS_INLINE uint64_t clock_now(void)
{
    uint64_t cycles = cpu_cycles();
    uint64_t age = cycles - __atomic_load_n(&clock_state.set_at, __ATOMIC_ACQUIRE);

    if (unlikely(age >= __atomic_load_n(&clock_state.good_for, __ATOMIC_ACQUIRE)))
        return clock_synchronize();
    return clock_scaled(cycles) + __atomic_load_n(&clock_state.offset_ns, __ATOMIC_RELAXED);
}

ALWAYS_INLINE uint64_t clock_between(uint64_t start_ns, uint64_t end_ns)
{
    return likely(end_ns > start_ns) ? end_ns - start_ns : 0;
}

/* The counter's conversion for a short while, so that one comparison stands for many deadlines. */
struct clock_lease {
    uint64_t from_cycles;
    uint64_t cycles; /* how long it lasts */
    uint64_t from_ns;
    uint64_t scale;
};

/* For no more than a few milliseconds. False while the counter is not to be used. */
bool clock_lease_take(struct clock_lease *lease, uint64_t until_ns);

/* In nanoseconds, for a span of less than 4 s. */
ALWAYS_INLINE uint64_t clock_lease_span(const struct clock_lease *lease, uint64_t cycles)
{
    return cycles * lease->scale >> 32;
}

/* False once the lease has run out. */
ALWAYS_INLINE bool clock_lease_read(const struct clock_lease *lease, uint64_t *cycles,
                                    uint64_t *now_ns)
{
    *cycles = cpu_cycles();
    *now_ns = lease->from_ns + clock_lease_span(lease, *cycles - lease->from_cycles);
    return *cycles - lease->from_cycles < lease->cycles;
}
