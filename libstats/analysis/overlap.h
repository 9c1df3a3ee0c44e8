/*
 * A file's time sums the latencies of asynchronous requests, which overlap. What a fix could save
 * is only the time that threads waited for them.
 */
#pragma once

#include <ais-stats/profile.h>

struct overlap {
    uint64_t hidden_ns; /* latency that no thread waited for */
    uint64_t deep_ops;  /* requests through queues that kept many in flight */
};

/* Indexed by file, then 0 for reads and 1 for writes. The caller frees it; NULL without memory. */
typedef struct overlap file_overlap[2];
file_overlap *overlaps_of(const struct ais_profile *profile);
