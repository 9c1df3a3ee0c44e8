/* Queues of asynchronous requests. Their counts per file are in the cells of io.h. */
#pragma once

#include <stddef.h>

#include "rprof/buckets.h"
#include "rprof/segment.h"

enum {
    RPROF_QUEUES = RPROF_ASYNC_TYPES,
};

enum {
    RPROF_DEPTH_BUCKETS = 128, /* to 262,144 requests */
};

/*
 * What one writer saw of all the queues of one interface. Counters. One thread may submit what
 * another sees complete, so only sums over a process's records have a meaning.
 */
struct rprof_queue {
    uint32_t interface; /* write-once */
    rprof_ref file;     /* of a recent request on storage */
    uint64_t queues;
    uint64_t entries; /* of the largest */
    uint64_t submitted;
    uint64_t completed;
    uint64_t errors;
    uint64_t bytes;
    uint64_t other_requests;
    uint64_t unobserved;
    uint64_t unfinished; /* requests on storage, less their completions, modulo 2^64 */
    uint64_t latency_ns;
    uint64_t wait_ns;
    uint64_t storage_wait_ns;
    uint64_t max_depth;
    uint64_t batch[RPROF_DEPTH_BUCKETS];
    uint64_t depth[RPROF_DEPTH_BUCKETS];
    uint64_t latency[RPROF_LATENCY_BUCKETS];
};

_Static_assert(offsetof(struct rprof_queue, unfinished) == 72, "see docs/segment/async.md");
_Static_assert(offsetof(struct rprof_queue, batch) == 112, "see docs/segment/async.md");
_Static_assert(offsetof(struct rprof_queue, latency) == 2160, "see docs/segment/async.md");
_Static_assert(sizeof(struct rprof_queue) == 4720, "see docs/segment/async.md");
