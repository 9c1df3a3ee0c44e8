/* What a program publishes of its own. Several records may have the same name, which is write-once.
 */
#pragma once

#include <stddef.h>

#include "rprof/buckets.h"
#include "rprof/segment.h"

enum rprof_counter_type {
    RPROF_COUNTERS = RPROF_COUNTER_TYPES,
    RPROF_GAUGES,
    RPROF_OBSERVATIONS,
    RPROF_PHASES,
    RPROF_PHASE_SPANS,
};

/* One writer's part of a counter. Counters. */
struct rprof_counter {
    rprof_ref name;
    uint32_t reserved;
    uint64_t value;
};

/* Counters, changed by every thread. The extremes may lag behind `value` for a moment. */
struct rprof_gauge {
    rprof_ref name;
    uint32_t reserved;
    int64_t value;
    int64_t least;
    int64_t most;
};

/* One writer's part of a histogram. Counters. */
struct rprof_observations {
    rprof_ref name;
    uint32_t reserved;
    uint64_t sum;
    uint64_t counts[RPROF_ALL_BUCKETS];
};

/* The clock, the process's CPU time, and the bytes that the present image has moved in files. */
struct rprof_progress {
    uint64_t time_ns;
    uint64_t cpu_ns;
    uint64_t read_bytes;
    uint64_t write_bytes;
};

/* One writer's passes through a phase. Seqlocked. */
struct rprof_phase {
    uint32_t sequence;
    rprof_ref name;
    uint32_t depth; /* begun and not ended; 0 outside the phase */
    uint32_t tid;
    uint64_t count;              /* passes begun */
    struct rprof_progress began; /* at the start of the latest pass */
    struct rprof_progress spent; /* in the passes that have ended */
};

/* One of the first passes through a phase. Write-once. */
struct rprof_phase_span {
    rprof_ref name;
    uint32_t tid;
    uint64_t start_ns;
    uint64_t end_ns;
};

_Static_assert(sizeof(struct rprof_counter) == 16, "see docs/segment/counters.md");
_Static_assert(sizeof(struct rprof_gauge) == 32, "see docs/segment/counters.md");
_Static_assert(offsetof(struct rprof_observations, counts) == 16, "see docs/segment/counters.md");
_Static_assert(sizeof(struct rprof_observations) == 3984, "see docs/segment/counters.md");
_Static_assert(offsetof(struct rprof_phase, began) == 24, "see docs/segment/counters.md");
_Static_assert(sizeof(struct rprof_phase) == 88, "see docs/segment/counters.md");
_Static_assert(sizeof(struct rprof_phase_span) == 24, "see docs/segment/counters.md");
