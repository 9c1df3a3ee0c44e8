/*
 * Histogram buckets: values below 16 have one each, and every later power of two is split in eight.
 * A bucket is thus at most 12.5% wider than its lower edge, and powers of two fall on an edge.
 */
#pragma once

#include <stdint.h>

enum {
    RPROF_SIZE_BUCKETS = 240,    /* to 4 GiB; the last takes all that is larger */
    RPROF_LATENCY_BUCKETS = 320, /* to 73 minutes, likewise */
    RPROF_ALL_BUCKETS = 496,     /* every 64-bit value */
};

static inline unsigned rprof_bucket(uint64_t value, unsigned buckets)
{
    unsigned shift = 60 - (unsigned)__builtin_clzll(value | 8);
    unsigned bucket = shift * 8 + (unsigned)(value >> shift);

    return bucket < buckets ? bucket : buckets - 1;
}

static inline uint64_t rprof_bucket_floor(unsigned bucket)
{
    return bucket < 8 ? bucket : (uint64_t)(8 + bucket % 8) << (bucket / 8 - 1);
}
