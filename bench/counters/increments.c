/* What the program's own metrics cost, against the same loop without them. */
#include <ais-stats/instrument.h>
#include <stdio.h>

#include "rounds.h"

enum {
    CALLS = 100000,
    PHASES = 200,
    ROUNDS = 400,
};

static struct ais_metric metric = AIS_METRIC("bench");

/* `update` is known wherever this is inlined. */
static inline __attribute__((always_inline)) void loop(bool measured, int calls,
                                                       void (*update)(int))
{
    for (int i = 0; measured && i < calls; i++)
        update(i);
    for (int i = 0; !measured && i < calls; i++)
        __asm__ volatile("");
}

static void count(int value)
{
    ais_counter_add(&metric, (uint64_t)value);
}

static void set(int value)
{
    ais_gauge_set(&metric, value);
}

static void observe(int value)
{
    ais_observe(&metric, (uint64_t)value);
}

static void pass(int value)
{
    (void)value;
    ais_phase_begin("bench");
    ais_phase_end("bench");
}

enum sort {
    COUNT,
    SET,
    OBSERVE,
    PASS
};

static void block(bool measured, size_t round, void *context)
{
    enum sort sort = *(enum sort *)context;

    (void)round;
    if (sort == COUNT)
        loop(measured, CALLS, count);
    else if (sort == SET)
        loop(measured, CALLS, set);
    else if (sort == OBSERVE)
        loop(measured, CALLS, observe);
    else
        loop(measured, PHASES, pass);
}

int main(void)
{
    static const char *const names[] = {"ais_counter_add", "ais_gauge_set", "ais_observe",
                                        "ais_phase_begin + ais_phase_end"};

    need_agent();
    for (enum sort sort = COUNT; sort <= PASS; sort++) {
        struct comparison result = compare(block, &sort, ROUNDS, sort == PASS ? PHASES : CALLS);

        printf("%s: %+.2f ns (quartiles %+.2f to %+.2f); target: %s\n", names[sort],
               result.added_ns[1], result.added_ns[0], result.added_ns[2],
               sort == PASS ? "none" : "at most 5 ns");
    }
    return 0;
}
