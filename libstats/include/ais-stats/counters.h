/* The rows of what a program published through <ais-stats/instrument.h>. */
#ifndef AIS_STATS_COUNTERS_H
#define AIS_STATS_COUNTERS_H

#include <ais-stats/profile.h>

enum ais_counter_table {
    AIS_COUNTERS = AIS_COUNTER_TABLES,
    AIS_GAUGES,
    AIS_OBSERVATIONS,
    AIS_PHASES,
    AIS_PHASE_SPANS
};

/* Summed over all threads and processes. */
struct ais_counter {
    const char *name;
    uint64_t value;
};

struct ais_gauge {
    const char *name;
    ais_id process;
    int64_t value; /* the latest */
    int64_t min;
    int64_t max;
};

/* A histogram, over all threads and processes. */
struct ais_observations {
    const char *name;
    uint64_t sum;
    struct ais_histogram values;
};

/* Summed over all passes, with those that had not ended counted up to the snapshot. */
struct ais_phase {
    const char *name;
    uint64_t count;
    uint64_t start_ns; /* of the first pass */
    uint64_t time_ns;
    /* Of the whole process that made the pass. */
    uint64_t cpu_ns;
    uint64_t read_bytes;
    uint64_t write_bytes;
};

/* One pass through a phase. */
struct ais_phase_span {
    ais_id process;
    int32_t tid;
    const char *name;
    uint64_t start_ns;
    uint64_t end_ns; /* for one that had not ended, the snapshot or the end of its process */
};

#endif
