/* The columns of the GPU tables, and the names of their enums. */
#include <ais-stats/gpu.h>

#include "profile/tables/columns.h"

static const char *named(const char *const *names, size_t count, unsigned value)
{
    return value < count ? names[value] : NULL;
}

const char *ais_gpu_direction_name(unsigned direction)
{
    static const char *const names[] = {"host-to-device", "device-to-host", "within-device",
                                        "device-to-peer"};

    return named(names, sizeof(names) / sizeof(*names), direction);
}

const char *ais_gpu_path_name(unsigned path)
{
    static const char *const names[] = {"unknown", "fastpath", "fallback"};

    return named(names, sizeof(names) / sizeof(*names), path);
}

const char *ais_gpu_cause_name(unsigned cause)
{
    static const char *const names[] = {"none",        "unknown",   "driver",     "host-memory",
                                        "file-system", "alignment", "no-o-direct"};

    return named(names, sizeof(names) / sizeof(*names), cause);
}

const char *ais_gpu_detail_name(unsigned detail)
{
    static const char *const names[] = {"none", "no-nvidia-fs", "not-data-ordered"};

    return named(names, sizeof(names) / sizeof(*names), detail);
}

static const struct column gpus[] = {
    COLUMN(ais_gpu, host, TEXT, KEY, "The machine"),
    COLUMN(ais_gpu, pci_address, TEXT, KEY, "The PCI address"),
    COLUMN(ais_gpu, name, TEXT, LATEST, "The product name"),
    COLUMN(ais_gpu, architecture, TEXT, LATEST, "The instruction set"),
    COLUMN(ais_gpu, numa_node, I32, LATEST, "The NUMA node"),
    COLUMN(ais_gpu, memory_total_bytes, U64, LATEST, "The device's memory"),
    COLUMN(ais_gpu, allocations, U64, SUM, "Allocations of device memory"),
    COLUMN(ais_gpu, allocated_bytes, U64, SUM, "Their sizes, summed"),
    COLUMN(ais_gpu, peak_memory_bytes, U64, MAX, "The most that one process held"),
    COLUMN(ais_gpu, dispatches, U64, SUM, "Kernel dispatches"),
    COLUMN(ais_gpu, kernel_ns, U64, SUM, "Their time, summed"),
    COLUMN(ais_gpu, sampling, TEXT, LATEST, "How it was sampled"),
    COLUMN(ais_gpu, samples, U64, SUM, "PC samples"),
    COLUMN(ais_gpu, lost_samples, U64, SUM, "PC samples that the runtime reported lost"),
    {0},
};

static const struct column uses[] = {
    COLUMN(ais_gpu_use, gpu, ID, KEY, "The GPU", AIS_GPUS, .required = true),
    COLUMN(ais_gpu_use, process, ID, KEY, "The process", AIS_PROCESSES, .required = true),
    COLUMN(ais_gpu_use, memory_bytes, U64, LATEST, "Device memory held"),
    COLUMN(ais_gpu_use, peak_memory_bytes, U64, MAX, "The most that was held"),
    COLUMN(ais_gpu_use, first_ns, U64, MIN, "The start of the first kernel or copy"),
    COLUMN(ais_gpu_use, last_ns, U64, MAX, "The end of the last"),
    COLUMN(ais_gpu_use, busy_ns, U64, SUM, "Time with a kernel or copy running"),
    COLUMN(ais_gpu_use, estimated, BOOL, FLAGS, "The busy time is a lower bound"),
    {0},
};

static const struct column kernels[] = {
    COLUMN(ais_gpu_kernel, gpu, ID, KEY, "The GPU", AIS_GPUS, .required = true),
    COLUMN(ais_gpu_kernel, name, TEXT, KEY, "The kernel"),
    COLUMN(ais_gpu_kernel, dispatches, U64, SUM, "Dispatches submitted"),
    COLUMN(ais_gpu_kernel, timed, U64, SUM, "Dispatches whose time is known"),
    COLUMN(ais_gpu_kernel, time_ns, U64, SUM, "Their time on the GPU", .measured = "timed"),
    COLUMN(ais_gpu_kernel, longest_ns, U64, MAX, "The longest dispatch", .measured = "timed"),
    COLUMN(ais_gpu_kernel, samples, U64, SUM, "PC samples"),
    {0},
};

static const struct column lines[] = {
    COLUMN(ais_gpu_line, kernel, ID, KEY, "The kernel", AIS_GPU_KERNELS, .required = true),
    COLUMN(ais_gpu_line, location, ID, KEY, "The source line", AIS_LOCATIONS, .required = true),
    COLUMN(ais_gpu_line, samples, U64, SUM, "PC samples"),
    {0},
};

static const struct column copies[] = {
    COLUMN(ais_gpu_copies, gpu, ID, KEY, "The GPU", AIS_GPUS, .required = true),
    COLUMN(ais_gpu_copies, direction, U32, KEY, "The direction",
           .value_name = ais_gpu_direction_name, .limit = AIS_TO_PEER + 1),
    COLUMN(ais_gpu_copies, copies, U64, SUM, "Copies submitted"),
    COLUMN(ais_gpu_copies, bytes, U64, SUM, "Their bytes"),
    COLUMN(ais_gpu_copies, timed, U64, SUM, "Copies whose time is known"),
    COLUMN(ais_gpu_copies, timed_bytes, U64, SUM, "The bytes of those"),
    COLUMN(ais_gpu_copies, time_ns, U64, SUM, "The time of those", .measured = "timed"),
    {0},
};

static const struct column spans[] = {
    COLUMN(ais_gpu_span, gpu, ID, KEY, "The GPU", AIS_GPUS, .required = true),
    COLUMN(ais_gpu_span, process, ID, KEY, "The process", AIS_PROCESSES, .required = true),
    COLUMN(ais_gpu_span, lane, TEXT, KEY, "The queue, or the direction of a copy"),
    COLUMN(ais_gpu_span, start_ns, U64, KEY, "The start"),
    COLUMN(ais_gpu_span, name, TEXT, KEY, "The kernel, or \"copy\""),
    COLUMN(ais_gpu_span, time_ns, U64, SUM, "The duration"),
    COLUMN(ais_gpu_span, bytes, U64, SUM, "Bytes copied"),
    {0},
};

static const struct column points[] = {
    COLUMN(ais_gpu_point, gpu, ID, KEY, "The GPU", AIS_GPUS, .required = true),
    COLUMN(ais_gpu_point, process, ID, KEY, "The process", AIS_PROCESSES, .required = true),
    COLUMN(ais_gpu_point, time_ns, U64, KEY, "The instant"),
    COLUMN(ais_gpu_point, dispatches, U64, MAX, "Dispatches completed so far"),
    COLUMN(ais_gpu_point, busy_ns, U64, MAX, "Busy time so far"),
    COLUMN(ais_gpu_point, copied_in_bytes, U64, MAX, "Bytes copied from the host so far"),
    COLUMN(ais_gpu_point, copied_out_bytes, U64, MAX, "Bytes copied to the host so far"),
    COLUMN(ais_gpu_point, memory_bytes, U64, LATEST, "Device memory held"),
    {0},
};

static const struct column libraries[] = {
    COLUMN(ais_gpu_library, name, TEXT, KEY, "The direct storage library"),
    COLUMN(ais_gpu_library, handles, U64, SUM, "File handle registrations"),
    COLUMN(ais_gpu_library, buffers, U64, SUM, "Buffer registrations"),
    COLUMN(ais_gpu_library, buffer_bytes, U64, SUM, "The buffers' sizes, summed"),
    COLUMN(ais_gpu_library, fastpath_rejections, U64, SUM,
           "Requests that fell back without trying the fast path"),
    {0},
};

#define REQUEST(row, member, help) \
    COUNT_AT(#member, offsetof(struct row, requests.member), SUM, help)
#define REQUESTS(row)                                                                         \
    REQUEST(row, ops, "Requests, failed ones too"), REQUEST(row, bytes, "Bytes transferred"), \
        REQUEST(row, errors, "Requests that failed"),                                         \
        REQUEST(row, time_ns, "Latency of the successful requests, summed"),                  \
        REQUEST(row, unaligned, "Requests that are misaligned for direct I/O")

static const struct column routes[] = {
    COLUMN(ais_gpu_route, gpu, ID, KEY, "The GPU that holds the buffer", AIS_GPUS),
    COLUMN(ais_gpu_route, library, TEXT, KEY, "The direct storage library"),
    COLUMN(ais_gpu_route, path, U32, KEY, "The path taken", .value_name = ais_gpu_path_name,
           .limit = AIS_PATH_FALLBACK + 1),
    OP_COLUMN(ais_gpu_route),
    REQUESTS(ais_gpu_route),
    COLUMN(ais_gpu_route, busy_ns, U64, SUM, "Time with a request in flight"),
    COLUMN(ais_gpu_route, estimated, BOOL, FLAGS, "The busy time is a lower bound"),
    COLUMN(ais_gpu_route, latency_ns, HISTOGRAM, SUM, "Latency of each successful request",
           .summed_in = "time_ns"),
    {0},
};

static const struct column sizes[] = {
    COLUMN(ais_gpu_size, route, ID, KEY, "The route", AIS_GPU_ROUTES, .required = true),
    COLUMN(ais_gpu_size, min_bytes, U64, KEY, "The lower edge of the size class"),
    REQUESTS(ais_gpu_size),
    {0},
};

static const struct column files[] = {
    COLUMN(ais_gpu_file, route, ID, KEY, "The route", AIS_GPU_ROUTES, .required = true),
    COLUMN(ais_gpu_file, file, ID, KEY, "The file", AIS_FILES),
    COLUMN(ais_gpu_file, cause, U32, KEY, "Why it fell back", .value_name = ais_gpu_cause_name,
           .limit = AIS_CAUSE_NOT_DIRECT + 1),
    REQUESTS(ais_gpu_file),
    COLUMN(ais_gpu_file, detail, U32, KEY, "What more is known of the cause",
           .value_name = ais_gpu_detail_name, .limit = AIS_DETAIL_NOT_ORDERED + 1),
    {0},
};

const struct schema gpu_schemas[] = {
    {AIS_GPUS, "gpus", sizeof(struct ais_gpu), gpus},
    {AIS_GPU_USES, "gpu_uses", sizeof(struct ais_gpu_use), uses, .nested_in = "gpu"},
    {AIS_GPU_KERNELS, "gpu_kernels", sizeof(struct ais_gpu_kernel), kernels, .nested_in = "gpu",
     .sparse = true},
    {AIS_GPU_LINES, "gpu_lines", sizeof(struct ais_gpu_line), lines, .nested_in = "kernel",
     .sparse = true},
    {AIS_GPU_COPIES, "gpu_copies", sizeof(struct ais_gpu_copies), copies, .nested_in = "gpu",
     .sparse = true},
    {AIS_GPU_SPANS, "gpu_spans", sizeof(struct ais_gpu_span), spans, .sparse = true},
    {AIS_GPU_POINTS, "gpu_points", sizeof(struct ais_gpu_point), points},
    {AIS_GPU_LIBRARIES, "gpu_libraries", sizeof(struct ais_gpu_library), libraries},
    {AIS_GPU_ROUTES, "gpu_routes", sizeof(struct ais_gpu_route), routes, .sparse = true},
    {AIS_GPU_SIZES, "gpu_sizes", sizeof(struct ais_gpu_size), sizes, .nested_in = "route",
     .sparse = true},
    {AIS_GPU_FILES, "gpu_files", sizeof(struct ais_gpu_file), files, .nested_in = "route",
     .sparse = true},
    {0},
};
