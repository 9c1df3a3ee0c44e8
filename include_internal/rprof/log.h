/* When each sample was taken and by which thread, and each thread's slowest calls. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "rprof/sampling.h"
#include "rprof/waits.h"

enum {
    RPROF_LOG = RPROF_LOG_TYPES,
    RPROF_SLOW_CALLS,
};

enum {
    RPROF_LOG_LEVELS = 64,
    RPROF_LOG_PASSIVE_SHIFT = 3,
};

/*
 * Lay a writer's samples of one kind end to end, by weight, along a ruler that has a mark at every
 * power of two. A sample's level is that of the coarsest mark that it covers, from 1. Keeping only
 * the samples from some level up thus keeps one for each fixed amount of weight, and all that weigh
 * more.
 *
 * Entries are in no order, and are overwritten. One that fails its check is being written.
 */
struct rprof_log_entry {
    uint64_t end_ns;
    uint64_t weight;
    uint64_t length_ns; /* of a call or wait that is weighed by its own time; else 0 */
    rprof_ref sample;   /* the record that it was added to */
    uint32_t tid;
    uint8_t kind;
    uint8_t count;
    uint8_t level;
    uint8_t floor; /* the lowest level that was being kept; the highest in any entry holds */
    uint32_t check;
};

/* Overwritten by a slower one, and checked, as an entry of the log is. */
struct rprof_slow_call {
    uint64_t start_ns;
    uint64_t time_ns;
    rprof_ref stack;
    rprof_ref object;
    uint32_t tid;
    uint16_t op;
    uint16_t cause;
    uint32_t reserved;
    uint32_t check;
};

/* Of either record, which is five words that end in the check. Never 0. */
static inline uint32_t rprof_log_check(const void *record)
{
    const size_t bytes = offsetof(struct rprof_log_entry, check);
    uint64_t words[5] = {0}, hash = 0;

    __builtin_memcpy(words, record, bytes);
    for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
        hash = (hash ^ hash >> 32 ^ words[i]) * 0x9e3779b97f4a7c15;
    return (uint32_t)(hash >> 32) | 1;
}

/* Idle threads spend their lives in such waits. */
static inline bool rprof_cause_is_passive(unsigned cause)
{
    return cause == RPROF_TIME_THREAD || cause == RPROF_TIME_CHILD || cause == RPROF_TIME_SLEEP ||
           cause == RPROF_TIME_EVENT;
}

/* Passive waits take less of the ruler, so that idle threads leave the log to those that work. */
static inline unsigned rprof_log_shift(unsigned kind, unsigned cause)
{
    return kind == RPROF_SAMPLE_WAIT && rprof_cause_is_passive(cause) ? RPROF_LOG_PASSIVE_SHIFT : 0;
}

/* The lowest level from which there are no more than `most` entries, given the count at each. */
static inline unsigned rprof_log_floor(const uint32_t counts[RPROF_LOG_LEVELS], uint32_t most)
{
    unsigned floor = RPROF_LOG_LEVELS;

    while (floor > 1 && counts[floor - 1] <= most)
        most -= counts[--floor];
    return floor;
}

/* The slowest calls are kept apart by sort, so that long waits do not crowd out calls on files. */
enum rprof_slow_sort {
    RPROF_SLOW_ON_FILES,
    RPROF_SLOW_HELD_UP,
    RPROF_SLOW_PASSIVE,
    RPROF_SLOW_SORTS, /* for one that is not kept */
};

/* A sleep is as long as it was meant to be, and a child has a profile of its own. */
static inline enum rprof_slow_sort rprof_slow_sort(unsigned cause, bool on_first_thread)
{
    if (cause == RPROF_TIME_IO)
        return RPROF_SLOW_ON_FILES;
    if (!rprof_cause_is_passive(cause))
        return RPROF_SLOW_HELD_UP;
    return on_first_thread && cause != RPROF_TIME_SLEEP && cause != RPROF_TIME_CHILD
               ? RPROF_SLOW_PASSIVE
               : RPROF_SLOW_SORTS;
}

_Static_assert(sizeof(struct rprof_log_entry) == 40, "see docs/segment/log.md");
_Static_assert(offsetof(struct rprof_slow_call, check) == offsetof(struct rprof_log_entry, check),
               "one check serves both");
