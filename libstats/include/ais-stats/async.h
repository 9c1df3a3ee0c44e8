/* Asynchronous I/O: how a process used io_uring, libaio and POSIX aio. */
#ifndef AIS_STATS_ASYNC_H
#define AIS_STATS_ASYNC_H

#include <ais-stats/profile.h>

enum {
    AIS_QUEUES = AIS_ASYNC_TABLES /* struct ais_queue */
};

/*
 * All of one process's queues of one interface. Their bytes per file are in AIS_FILES and
 * AIS_TRANSFERS. A request is a read, a write or a metadata operation: timeouts, polls and the like
 * count only in `other_requests`.
 */
struct ais_queue {
    ais_id process;
    uint32_t interface; /* enum ais_interface */
    uint64_t queues;    /* rings or contexts that were set up */
    uint64_t entries;   /* of the largest; 0 for POSIX aio, which has no limit */
    uint64_t submitted;
    uint64_t completed; /* a multishot request completes many times */
    uint64_t errors;
    uint64_t bytes;
    uint64_t other_requests;
    uint64_t unobserved;      /* counted by the kernel alone: operation and file are not known */
    uint64_t latency_ns;      /* from submission until the completion was first seen, summed */
    uint64_t wait_ns;         /* in calls that submit or wait, summed over threads */
    uint64_t storage_wait_ns; /* of which with a request on a file or block device */
    uint64_t max_depth;
    ais_id file;                /* of a recent request on storage, or 0 */
    struct ais_histogram batch; /* requests per submitting call */
    struct ais_histogram
        depth; /* for each request: those submitted and not yet reaped, itself too */
    struct ais_histogram latency;
};

#endif
