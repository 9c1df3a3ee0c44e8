/* Sampling configurations as people type them. It calls nothing, so that the agent can use it. */
#pragma once

#include "rprof/sampling.h"
#include "rprof/values.h"

enum {
    RPROF_DEFAULT_INTERVAL_NS = 4000000,
    RPROF_DEFAULT_INTERVAL_COUNT = 10000000,
};

/* Sets the method, its unit and its default interval. NULL and "" stand for the timer. */
static inline bool rprof_parse_method(const char *text, struct rprof_configuration *configuration)
{
    static const struct rprof_spelling units[] = {
        {"", RPROF_NANOSECONDS},
        {"timer", RPROF_NANOSECONDS},
        {"host-trap", RPROF_NANOSECONDS},
        {"host_trap", RPROF_NANOSECONDS},
        {"stochastic", RPROF_CYCLES},
        {"cycles", RPROF_CYCLES},
        {"instructions", RPROF_INSTRUCTIONS},
        {NULL},
    };
    const struct rprof_spelling *unit = rprof_spelled(units, text ? text : "");

    if (!unit)
        return false;

    bool timer = unit->value == RPROF_NANOSECONDS;

    configuration->method = timer ? RPROF_HOST_TRAP : RPROF_STOCHASTIC;
    configuration->unit = (uint32_t)unit->value;
    configuration->interval = timer ? RPROF_DEFAULT_INTERVAL_NS : RPROF_DEFAULT_INTERVAL_COUNT;
    return true;
}

/* After rprof_parse_method(). NULL and "" keep the default; "off" and "0" leave no method. */
static inline bool rprof_parse_interval(const char *text, struct rprof_configuration *configuration)
{
    /* A negative value is a rate: the nanoseconds that are divided by the number. */
    static const struct rprof_spelling times[] = {
        {"ns", 1},         {"us", 1000},        {"\xc2\xb5s", 1000}, {"ms", 1000000},
        {"s", 1000000000}, {"hz", -1000000000}, {"khz", -1000000},   {NULL},
    };
    static const struct rprof_spelling counts[] = {
        {"", 1},         {"k", 1000},     {"m", 1000000},  {"g", 1000000000},
        {"ki", 1 << 10}, {"mi", 1 << 20}, {"gi", 1 << 30}, {NULL},
    };
    static const struct rprof_spelling nothing[] = {{"off"}, {"none"}, {"0"}, {NULL}};

    if (!text || !*text)
        return true;
    if (rprof_spelled(nothing, text)) {
        *configuration = (struct rprof_configuration){RPROF_METHOD_NONE};
        return true;
    }

    struct rprof_decimal number = rprof_parse_decimal(&text);
    const struct rprof_spelling *unit =
        rprof_spelled(configuration->unit == RPROF_NANOSECONDS ? times : counts, text);

    if (!number.digits || !unit)
        return false;
    if (unit->value < 0)
        number = (struct rprof_decimal){number.divisor, number.digits};

    unsigned __int128 factor = (uint64_t)(unit->value < 0 ? -unit->value : unit->value);
    unsigned __int128 interval = (factor * number.digits + number.divisor / 2) / number.divisor;

    if (interval < 1 || interval > INT64_MAX / 8)
        return false;
    configuration->interval = (uint64_t)interval;
    return true;
}

static inline bool rprof_offer_covers(const struct rprof_offer *offer,
                                      const struct rprof_configuration *configuration)
{
    uint64_t interval = configuration->interval;

    return offer->method != RPROF_METHOD_NONE && offer->method == configuration->method &&
           offer->unit == configuration->unit && interval >= offer->min_interval &&
           interval <= offer->max_interval &&
           !(offer->flags & RPROF_POWER_OF_TWO && interval & (interval - 1));
}

/* What the agent offers for the CPU, and so the bounds of AIS_STATS_INTERVAL. */
static inline const struct rprof_offer *rprof_cpu_offer(enum rprof_unit unit)
{
    static const struct rprof_offer offers[RPROF_MAX_OFFERS] = {
        {RPROF_HOST_TRAP, RPROF_NANOSECONDS, 0, 100000, 1000000000},
        {RPROF_STOCHASTIC, RPROF_CYCLES, 0, 250000, 4000000000},
        {RPROF_STOCHASTIC, RPROF_INSTRUCTIONS, 0, 250000, 4000000000},
    };

    return &offers[unit];
}
