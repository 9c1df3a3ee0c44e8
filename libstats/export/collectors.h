/* Which of a profile's numbers an exporter exposes, and under which names. */
#pragma once

#include <ais-stats/profile.h>

enum {
    MAX_SERIES = 20, /* in one collector */
};

enum series_kind {
    COUNTER,
    SECONDS_COUNTER, /* the field is in nanoseconds */
    GAUGE,           /* summed over the running processes */
    ROW_GAUGE,       /* the number of rows */
    LONGEST_GAUGE,   /* the largest value, in seconds */
    /* The parts of a histogram, whose row is a distribution. */
    LATENCY_BUCKET, /* the field is the most nanoseconds that a call in it took */
    LATENCY_COUNT,
    LATENCY_SUM,
};

/* The series of one metric stand together, and the first has the help. */
struct series_spec {
    const char *metric;
    const char *labels; /* besides the collector's own */
    enum series_kind kind;
    size_t field; /* the offset of a uint64_t in the row */
    const char *help;
};

/* One table, summed by one label. */
struct collector {
    unsigned table;
    const char *label;
    /* NULL leaves the row out. */
    const char *(*label_of)(const struct ais_profile *profile, const void *row);
    size_t max_labels;
    struct series_spec series[MAX_SERIES];
};

extern const struct collector collectors[];
extern const size_t collector_count;
