/* Which of a profile's numbers are exposed, and under which names. */
#pragma once

#include <ais-stats/profile.h>

enum {
    MAX_SERIES = 20, /* in one book */
};

enum series_kind {
    COUNTER,
    SECONDS_COUNTER, /* the field is in nanoseconds */
    GAUGE,           /* summed over the running processes */
    ROW_GAUGE,       /* the number of rows */
    LONGEST_GAUGE,   /* the largest value, in seconds */
};

/* The series of one metric stand together, and the first has the help. */
struct series {
    const char *metric;
    const char *labels; /* besides the book's own */
    enum series_kind kind;
    size_t field; /* the offset of a uint64_t in the row */
    const char *help;
};

/* One table, summed by one label. */
struct book {
    unsigned table;
    const char *label;
    const char *(*label_of)(const struct ais_profile *profile, const void *row);
    size_t max_labels;
    struct series series[MAX_SERIES];
};

extern const struct book books[];
extern const size_t book_count;
