#include <ais-stats/async.h>

#include "profile/tables/columns.h"

static const struct column queues[] = {
    COLUMN(ais_queue, process, ID, KEY, "Process", AIS_PROCESSES),
    INTERFACE_COLUMN(ais_queue),
    COLUMN(ais_queue, queues, U64, SUM, "Rings or contexts set up"),
    COLUMN(ais_queue, entries, U64, MAX, "Entries of the largest"),
    COLUMN(ais_queue, submitted, U64, SUM, "Requests submitted"),
    COLUMN(ais_queue, completed, U64, SUM, "Completions seen, failed ones too"),
    COLUMN(ais_queue, errors, U64, SUM, "Requests that failed"),
    COLUMN(ais_queue, bytes, U64, SUM, "Bytes transferred"),
    COLUMN(ais_queue, other_requests, U64, SUM, "Requests that are no I/O, such as timeouts"),
    COLUMN(ais_queue, unobserved, U64, SUM, "Requests that only the kernel counted"),
    {"total_latency_ns", offsetof(struct ais_queue, latency_ns), COLUMN_U64, RULE_SUM,
     "Time from submission until the completion was first seen, summed over requests"},
    COLUMN(ais_queue, wait_ns, U64, SUM, "Time in calls that submit or wait, summed over threads"),
    COLUMN(ais_queue, storage_wait_ns, U64, SUM, "Of which with a request on storage"),
    COLUMN(ais_queue, max_depth, U64, MAX, "The most requests submitted and not reaped"),
    COLUMN(ais_queue, file, ID, LATEST, "The file of a recent request", AIS_FILES),
    COLUMN(ais_queue, batch, HISTOGRAM, SUM, "Requests in each submitting call"),
    COLUMN(ais_queue, depth, HISTOGRAM, SUM, "Requests submitted and not reaped, at each request"),
    {"latency_ns", offsetof(struct ais_queue, latency), COLUMN_HISTOGRAM, RULE_SUM,
     "Time from submission until the completion was first seen", .summed_in = "total_latency_ns"},
    {0},
};

const struct schema async_schemas[] = {
    {AIS_QUEUES, "queues", sizeof(struct ais_queue), queues, .sparse = true},
    {0},
};
