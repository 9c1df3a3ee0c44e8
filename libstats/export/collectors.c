#include "export/collectors.h"

#include <stddef.h>

#include <ais-stats/counters.h>
#include <ais-stats/gpu.h>
#include <ais-stats/peers.h>
#include <ais-stats/waits.h>

#include "rprof/names.h"

#define PROCESS(field) offsetof(struct ais_process, field)
#define MOUNT(field) offsetof(struct ais_mount, field)
#define PEER(field) offsetof(struct ais_peer, field)
#define SYNCS(field) offsetof(struct ais_file, metadata[AIS_OP_SYNC - AIS_OP_OPEN].field)
/* Values are whole, and one of the profile's buckets begins at each power of two. */
#define BELOW(bits) ((UINT64_C(1) << (bits)) - 1)
#define READ "op=\"read\""
#define WRITE "op=\"write\""
#define METADATA "op=\"metadata\""

static const char *program_of_process(const struct ais_profile *profile, const void *row)
{
    (void)profile;
    return base_name(((const struct ais_process *)row)->executable);
}

static const char *program_of_call(const struct ais_profile *profile, const void *row)
{
    const void *process =
        ais_profile_row(profile, AIS_PROCESSES, ((const struct ais_call *)row)->process);

    return process ? program_of_process(profile, process) : "";
}

/* For the rows that start with their name. */
static const char *first_field(const struct ais_profile *profile, const void *row)
{
    (void)profile;
    return *(const char *const *)row;
}

static const char *address_of_gpu(const struct ais_profile *profile, const void *row)
{
    (void)profile;
    return ((const struct ais_gpu *)row)->pci_address;
}

/* Of the distributions, only the whole profile's of calls on storage. */
static const char *op_on_storage(const struct ais_profile *profile, const void *row)
{
    const struct ais_distribution *calls = row;

    (void)profile;
    if (calls->thread || calls->file || calls->kind != AIS_KIND_FILE)
        return NULL;
    return ais_op_name(calls->op);
}

static const char *mount_of_synced(const struct ais_profile *profile, const void *row)
{
    const struct ais_file *file = row;
    const struct ais_mount *mount = ais_profile_row(profile, AIS_MOUNTS, file->mount);

    if (!file->metadata[AIS_OP_SYNC - AIS_OP_OPEN].ops)
        return NULL;
    return mount ? mount->path : "";
}

static const char *cause_of_time(const struct ais_profile *profile, const void *row)
{
    (void)profile;
    return ais_time_cause_name(((const struct ais_thread_cause *)row)->cause);
}

static const char *cause_of_block(const struct ais_profile *profile, const void *row)
{
    uint32_t cause = ((const struct ais_blocked *)row)->cause;

    (void)profile;
    return cause == AIS_TIME_CPU ? NULL : ais_time_cause_name(cause);
}

const struct collector collectors[] = {
    {
        AIS_PROCESSES,
        "program",
        program_of_process,
        200,
        {
            {"ais_processes", "", ROW_GAUGE, 0, "Processes that are running"},
            {"ais_resident_bytes", "", GAUGE, PROCESS(usage.resident_bytes),
             "Their resident memory"},
            {"ais_io_bytes_total", READ, COUNTER, PROCESS(read.bytes),
             "Bytes moved to and from files and block devices"},
            {"ais_io_bytes_total", WRITE, COUNTER, PROCESS(write.bytes)},
            {"ais_io_ops_total", READ, COUNTER, PROCESS(read.ops), "The calls that moved them"},
            {"ais_io_ops_total", WRITE, COUNTER, PROCESS(write.ops)},
            {"ais_io_errors_total", READ, COUNTER, PROCESS(read.errors), "The calls that failed"},
            {"ais_io_errors_total", WRITE, COUNTER, PROCESS(write.errors)},
            {"ais_io_time_seconds_total", READ, SECONDS_COUNTER, PROCESS(read.time_ns),
             "Time in those calls, summed over threads"},
            {"ais_io_time_seconds_total", WRITE, SECONDS_COUNTER, PROCESS(write.time_ns)},
            {"ais_storage_bytes_total", READ, COUNTER, PROCESS(usage.storage_read_bytes),
             "Bytes that reached a device rather than the page cache"},
            {"ais_storage_bytes_total", WRITE, COUNTER, PROCESS(usage.storage_write_bytes)},
            {"ais_storage_wait_seconds_total", "", SECONDS_COUNTER, PROCESS(storage_wait_ns),
             "Time in any call on storage, summed over threads"},
            {"ais_cpu_seconds_total", "mode=\"user\"", SECONDS_COUNTER, PROCESS(usage.user_ns),
             "CPU time"},
            {"ais_cpu_seconds_total", "mode=\"system\"", SECONDS_COUNTER, PROCESS(usage.system_ns)},
            {"ais_major_faults_total", "", COUNTER, PROCESS(usage.major_faults),
             "Page faults that waited for storage"},
        },
    },
    {
        AIS_PROCESSES,
        "program",
        program_of_process,
        200,
        {
            {"ais_wait_seconds_total", "cause=\"io\"", SECONDS_COUNTER,
             PROCESS(cause_ns[AIS_TIME_IO]),
             "Time in calls and waits, summed over threads, by cause"},
            {"ais_wait_seconds_total", "cause=\"fault\"", SECONDS_COUNTER,
             PROCESS(cause_ns[AIS_TIME_FAULT])},
            {"ais_wait_seconds_total", "cause=\"lock\"", SECONDS_COUNTER,
             PROCESS(cause_ns[AIS_TIME_LOCK])},
            {"ais_wait_seconds_total", "cause=\"gil\"", SECONDS_COUNTER,
             PROCESS(cause_ns[AIS_TIME_GIL])},
            {"ais_wait_seconds_total", "cause=\"thread\"", SECONDS_COUNTER,
             PROCESS(cause_ns[AIS_TIME_THREAD])},
            {"ais_wait_seconds_total", "cause=\"child\"", SECONDS_COUNTER,
             PROCESS(cause_ns[AIS_TIME_CHILD])},
            {"ais_wait_seconds_total", "cause=\"peer\"", SECONDS_COUNTER,
             PROCESS(cause_ns[AIS_TIME_PEER])},
            {"ais_wait_seconds_total", "cause=\"sleep\"", SECONDS_COUNTER,
             PROCESS(cause_ns[AIS_TIME_SLEEP])},
            {"ais_wait_seconds_total", "cause=\"event\"", SECONDS_COUNTER,
             PROCESS(cause_ns[AIS_TIME_EVENT])},
            {"ais_wait_seconds_total", "cause=\"run-queue\"", SECONDS_COUNTER,
             PROCESS(cause_ns[AIS_TIME_RUN_QUEUE])},
            {"ais_wait_seconds_total", "cause=\"mpi\"", SECONDS_COUNTER,
             PROCESS(cause_ns[AIS_TIME_MPI])},
            {"ais_wait_seconds_total", "cause=\"gpu\"", SECONDS_COUNTER,
             PROCESS(cause_ns[AIS_TIME_GPU])},
        },
    },
    {
        AIS_DISTRIBUTIONS,
        "op",
        op_on_storage,
        AIS_OP_WAIT,
        {
            {"ais_io_latency_seconds", "", LATENCY_BUCKET, BELOW(10),
             "How long the successful calls on storage took"},
            {"ais_io_latency_seconds", "", LATENCY_BUCKET, BELOW(12)},
            {"ais_io_latency_seconds", "", LATENCY_BUCKET, BELOW(14)},
            {"ais_io_latency_seconds", "", LATENCY_BUCKET, BELOW(16)},
            {"ais_io_latency_seconds", "", LATENCY_BUCKET, BELOW(18)},
            {"ais_io_latency_seconds", "", LATENCY_BUCKET, BELOW(20)},
            {"ais_io_latency_seconds", "", LATENCY_BUCKET, BELOW(22)},
            {"ais_io_latency_seconds", "", LATENCY_BUCKET, BELOW(24)},
            {"ais_io_latency_seconds", "", LATENCY_BUCKET, BELOW(26)},
            {"ais_io_latency_seconds", "", LATENCY_BUCKET, BELOW(28)},
            {"ais_io_latency_seconds", "", LATENCY_BUCKET, BELOW(30)},
            {"ais_io_latency_seconds", "", LATENCY_BUCKET, BELOW(32)},
            {"ais_io_latency_seconds", "", LATENCY_BUCKET, BELOW(34)},
            {"ais_io_latency_seconds", "", LATENCY_BUCKET, BELOW(36)},
            {"ais_io_latency_seconds", "", LATENCY_BUCKET, UINT64_MAX},
            {"ais_io_latency_seconds", "", LATENCY_COUNT},
            {"ais_io_latency_seconds", "", LATENCY_SUM},
        },
    },
    {
        AIS_CALLS,
        "program",
        program_of_call,
        200,
        {
            {"ais_calls_in_flight", "", ROW_GAUGE, 0, "I/O calls that have not returned"},
            {"ais_longest_call_seconds", "", LONGEST_GAUGE, offsetof(struct ais_call, elapsed_ns),
             "The age of the oldest of them"},
        },
    },
    {
        AIS_THREAD_CAUSES,
        "cause",
        cause_of_time,
        AIS_TIME_UNKNOWN,
        {{"ais_thread_time_seconds_total", "", SECONDS_COUNTER,
          offsetof(struct ais_thread_cause, time_ns), "The threads' lifetimes, by cause"}},
    },
    {
        AIS_BLOCKED,
        "cause",
        cause_of_block,
        AIS_TIME_UNKNOWN,
        {
            {"ais_blocked_threads", "", ROW_GAUGE, 0, "Threads that are waiting"},
            {"ais_longest_wait_seconds", "", LONGEST_GAUGE,
             offsetof(struct ais_blocked, elapsed_ns), "The age of the oldest of their waits"},
        },
    },
    {
        AIS_MOUNTS,
        "mount",
        first_field,
        50,
        {
            {"ais_mount_bytes_total", READ, COUNTER, MOUNT(read.bytes), "Bytes moved, by mount"},
            {"ais_mount_bytes_total", WRITE, COUNTER, MOUNT(write.bytes)},
            {"ais_mount_ops_total", READ, COUNTER, MOUNT(read.ops), "Calls, by mount"},
            {"ais_mount_ops_total", WRITE, COUNTER, MOUNT(write.ops)},
            {"ais_mount_ops_total", METADATA, COUNTER, MOUNT(metadata.ops)},
            {"ais_mount_errors_total", READ, COUNTER, MOUNT(read.errors), "Failed calls, by mount"},
            {"ais_mount_errors_total", WRITE, COUNTER, MOUNT(write.errors)},
            {"ais_mount_errors_total", METADATA, COUNTER, MOUNT(metadata.errors)},
            {"ais_mount_time_seconds_total", READ, SECONDS_COUNTER, MOUNT(read.time_ns),
             "Time in calls, summed over threads, by mount"},
            {"ais_mount_time_seconds_total", WRITE, SECONDS_COUNTER, MOUNT(write.time_ns)},
            {"ais_mount_time_seconds_total", METADATA, SECONDS_COUNTER, MOUNT(metadata.time_ns)},
        },
    },
    {
        AIS_FILES,
        "mount",
        mount_of_synced,
        50,
        {
            {"ais_syncs_total", "", COUNTER, SYNCS(ops), "Calls of fsync and its kin, by mount"},
            {"ais_sync_errors_total", "", COUNTER, SYNCS(errors), "Those that failed"},
            {"ais_sync_time_seconds_total", "", SECONDS_COUNTER, SYNCS(time_ns),
             "Time in them, summed over threads"},
        },
    },
    {
        AIS_PEERS,
        "address",
        first_field,
        50,
        {
            {"ais_peer_bytes_total", READ, COUNTER, PEER(read.bytes), "Bytes moved, by peer"},
            {"ais_peer_bytes_total", WRITE, COUNTER, PEER(write.bytes)},
            {"ais_peer_ops_total", READ, COUNTER, PEER(read.ops), "Calls, by peer"},
            {"ais_peer_ops_total", WRITE, COUNTER, PEER(write.ops)},
            {"ais_peer_wait_seconds_total", "", SECONDS_COUNTER, PEER(wait_ns),
             "Time waited, summed over threads, by peer"},
        },
    },
    {
        AIS_GPUS,
        "gpu",
        address_of_gpu,
        50,
        {
            {"ais_gpu_dispatches_total", "", COUNTER, offsetof(struct ais_gpu, dispatches),
             "Kernel dispatches"},
            {"ais_gpu_kernel_seconds_total", "", SECONDS_COUNTER,
             offsetof(struct ais_gpu, kernel_ns), "Their time, summed"},
        },
    },
    {
        AIS_COUNTERS,
        "name",
        first_field,
        200,
        {{"ais_program_counter_total", "", COUNTER, offsetof(struct ais_counter, value),
          "The counters that programs publish themselves"}},
    },
    {
        AIS_GAPS,
        "id",
        first_field,
        50,
        {{"ais_gaps_total", "", COUNTER, offsetof(struct ais_gap, count),
          "How often something was not measured"}},
    },
};

const size_t collector_count = sizeof(collectors) / sizeof(*collectors);
