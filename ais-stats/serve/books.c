#include "serve/books.h"

#include <stddef.h>
#include <string.h>

#include <ais-stats/counters.h>
#include <ais-stats/gpu.h>

#define PROCESS(field) offsetof(struct ais_process, field)
#define MOUNT(field) offsetof(struct ais_mount, field)
#define READ "op=\"read\""
#define WRITE "op=\"write\""
#define METADATA "op=\"metadata\""

static const char *program_of_process(const struct ais_profile *profile, const void *row)
{
    const char *executable = ((const struct ais_process *)row)->executable;
    const char *slash = strrchr(executable, '/');

    (void)profile;
    return slash ? slash + 1 : executable;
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

const struct book books[] = {
    {
        AIS_PROCESSES,
        "program",
        program_of_process,
        200,
        {
            {"processes", "", ROW_GAUGE, 0, "Processes that are running."},
            {"resident_bytes", "", GAUGE, PROCESS(usage.resident_bytes), "Their resident memory."},
            {"io_bytes_total", READ, COUNTER, PROCESS(read.bytes),
             "Bytes moved to and from files and block devices."},
            {"io_bytes_total", WRITE, COUNTER, PROCESS(write.bytes)},
            {"io_ops_total", READ, COUNTER, PROCESS(read.ops), "The calls that moved them."},
            {"io_ops_total", WRITE, COUNTER, PROCESS(write.ops)},
            {"io_errors_total", READ, COUNTER, PROCESS(read.errors), "The calls that failed."},
            {"io_errors_total", WRITE, COUNTER, PROCESS(write.errors)},
            {"io_time_seconds_total", READ, SECONDS_COUNTER, PROCESS(read.time_ns),
             "Time in those calls, summed over threads."},
            {"io_time_seconds_total", WRITE, SECONDS_COUNTER, PROCESS(write.time_ns)},
            {"storage_bytes_total", READ, COUNTER, PROCESS(usage.storage_read_bytes),
             "Bytes that reached a device rather than the page cache."},
            {"storage_bytes_total", WRITE, COUNTER, PROCESS(usage.storage_write_bytes)},
            {"storage_wait_seconds_total", "", SECONDS_COUNTER, PROCESS(storage_wait_ns),
             "Time in any call on storage, summed over threads."},
            {"cpu_seconds_total", "mode=\"user\"", SECONDS_COUNTER, PROCESS(usage.user_ns),
             "CPU time."},
            {"cpu_seconds_total", "mode=\"system\"", SECONDS_COUNTER, PROCESS(usage.system_ns)},
            {"major_faults_total", "", COUNTER, PROCESS(usage.major_faults),
             "Page faults that waited for storage."},
        },
    },
    {
        AIS_CALLS,
        "program",
        program_of_call,
        200,
        {
            {"calls_in_flight", "", ROW_GAUGE, 0, "I/O calls that have not returned."},
            {"longest_call_seconds", "", LONGEST_GAUGE, offsetof(struct ais_call, elapsed_ns),
             "The age of the oldest of them."},
        },
    },
    {
        AIS_MOUNTS,
        "mount",
        first_field,
        50,
        {
            {"mount_bytes_total", READ, COUNTER, MOUNT(read.bytes), "Bytes moved, by mount."},
            {"mount_bytes_total", WRITE, COUNTER, MOUNT(write.bytes)},
            {"mount_ops_total", READ, COUNTER, MOUNT(read.ops), "Calls, by mount."},
            {"mount_ops_total", WRITE, COUNTER, MOUNT(write.ops)},
            {"mount_ops_total", METADATA, COUNTER, MOUNT(metadata.ops)},
            {"mount_errors_total", READ, COUNTER, MOUNT(read.errors), "Failed calls, by mount."},
            {"mount_errors_total", WRITE, COUNTER, MOUNT(write.errors)},
            {"mount_errors_total", METADATA, COUNTER, MOUNT(metadata.errors)},
            {"mount_time_seconds_total", READ, SECONDS_COUNTER, MOUNT(read.time_ns),
             "Time in calls, summed over threads, by mount."},
            {"mount_time_seconds_total", WRITE, SECONDS_COUNTER, MOUNT(write.time_ns)},
            {"mount_time_seconds_total", METADATA, SECONDS_COUNTER, MOUNT(metadata.time_ns)},
        },
    },
    {
        AIS_GPUS,
        "gpu",
        address_of_gpu,
        50,
        {
            {"gpu_dispatches_total", "", COUNTER, offsetof(struct ais_gpu, dispatches),
             "Kernel dispatches."},
            {"gpu_kernel_seconds_total", "", SECONDS_COUNTER, offsetof(struct ais_gpu, kernel_ns),
             "Their time, summed."},
        },
    },
    {
        AIS_COUNTERS,
        "name",
        first_field,
        200,
        {{"program_counter_total", "", COUNTER, offsetof(struct ais_counter, value),
          "The counters that programs publish themselves."}},
    },
    {
        AIS_GAPS,
        "id",
        first_field,
        50,
        {{"gaps_total", "", COUNTER, offsetof(struct ais_gap, count),
          "How often something was not measured."}},
    },
};

const size_t book_count = sizeof(books) / sizeof(*books);
