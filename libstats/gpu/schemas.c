/* The columns of the GPU tables, and the names of their enums. */
#include <ais-stats/gpu.h>

#include "profile/schema.h"

#define NAMED(names, value) \
    ((value) < sizeof(names) / sizeof(*(names)) ? (names)[value] : "unknown")

const char *ais_gpu_direction_name(unsigned direction)
{
    static const char *const names[] = {"host-to-device", "device-to-host", "within-device",
                                        "device-to-peer"};

    return NAMED(names, direction);
}

const char *ais_gpu_path_name(unsigned path)
{
    static const char *const names[] = {"unknown", "fastpath", "fallback"};

    return NAMED(names, path);
}

const char *ais_gpu_cause_name(unsigned cause)
{
    static const char *const names[] = {"none",        "unknown",   "driver",     "host-memory",
                                        "file-system", "alignment", "no-o-direct"};

    return NAMED(names, cause);
}

/* A column's name and offset. */
#define AT(row, field) #field, offsetof(struct ais_##row, field)

static const struct column gpus[] = {
    {AT(gpu, host), COLUMN_TEXT, RULE_KEY, "The machine"},
    {AT(gpu, pci_address), COLUMN_TEXT, RULE_KEY, "The PCI address"},
    {AT(gpu, name), COLUMN_TEXT, RULE_LATEST, "The product name"},
    {AT(gpu, architecture), COLUMN_TEXT, RULE_LATEST, "The instruction set"},
    {AT(gpu, numa_node), COLUMN_I32, RULE_LATEST, "The NUMA node"},
    {AT(gpu, memory_total_bytes), COLUMN_U64, RULE_LATEST, "The device's memory"},
    {AT(gpu, allocations), COLUMN_U64, RULE_SUM, "Allocations of device memory"},
    {AT(gpu, allocated_bytes), COLUMN_U64, RULE_SUM, "Their sizes, summed"},
    {AT(gpu, peak_memory_bytes), COLUMN_U64, RULE_MAX, "The most that one process held"},
    {AT(gpu, dispatches), COLUMN_U64, RULE_SUM, "Kernel dispatches"},
    {AT(gpu, kernel_ns), COLUMN_U64, RULE_SUM, "Their time, summed"},
    {AT(gpu, sampling), COLUMN_TEXT, RULE_LATEST, "How it was sampled"},
    {AT(gpu, samples), COLUMN_U64, RULE_SUM, "PC samples"},
    {AT(gpu, lost_samples), COLUMN_U64, RULE_SUM, "PC samples that the runtime reported lost"},
    {0},
};

static const struct column uses[] = {
    {AT(gpu_use, gpu), COLUMN_ID, RULE_KEY, "The GPU", AIS_GPUS},
    {AT(gpu_use, process), COLUMN_ID, RULE_KEY, "The process", AIS_PROCESSES},
    {AT(gpu_use, memory_bytes), COLUMN_U64, RULE_LATEST, "Device memory held"},
    {AT(gpu_use, peak_memory_bytes), COLUMN_U64, RULE_MAX, "The most that was held"},
    {AT(gpu_use, first_ns), COLUMN_U64, RULE_MIN, "The start of the first kernel or copy"},
    {AT(gpu_use, last_ns), COLUMN_U64, RULE_MAX, "The end of the last"},
    {AT(gpu_use, busy_ns), COLUMN_U64, RULE_SUM, "Time with a kernel or copy running"},
    {AT(gpu_use, estimated), COLUMN_BOOL, RULE_FLAGS, "The busy time is a lower bound"},
    {0},
};

static const struct column kernels[] = {
    {AT(gpu_kernel, gpu), COLUMN_ID, RULE_KEY, "The GPU", AIS_GPUS},
    {AT(gpu_kernel, name), COLUMN_TEXT, RULE_KEY, "The kernel"},
    {AT(gpu_kernel, dispatches), COLUMN_U64, RULE_SUM, "Dispatches submitted"},
    {AT(gpu_kernel, timed), COLUMN_U64, RULE_SUM, "Dispatches whose time is known"},
    {AT(gpu_kernel, time_ns), COLUMN_U64, RULE_SUM, "Their time on the GPU"},
    {AT(gpu_kernel, longest_ns), COLUMN_U64, RULE_MAX, "The longest dispatch"},
    {AT(gpu_kernel, samples), COLUMN_U64, RULE_SUM, "PC samples"},
    {0},
};

static const struct column lines[] = {
    {AT(gpu_line, kernel), COLUMN_ID, RULE_KEY, "The kernel", AIS_GPU_KERNELS},
    {AT(gpu_line, location), COLUMN_ID, RULE_KEY, "The source line", AIS_LOCATIONS},
    {AT(gpu_line, samples), COLUMN_U64, RULE_SUM, "PC samples"},
    {0},
};

static const struct column copies[] = {
    {AT(gpu_copies, gpu), COLUMN_ID, RULE_KEY, "The GPU", AIS_GPUS},
    {AT(gpu_copies, direction), COLUMN_U32, RULE_KEY, "The direction", 0, ais_gpu_direction_name},
    {AT(gpu_copies, copies), COLUMN_U64, RULE_SUM, "Copies submitted"},
    {AT(gpu_copies, bytes), COLUMN_U64, RULE_SUM, "Their bytes"},
    {AT(gpu_copies, timed), COLUMN_U64, RULE_SUM, "Copies whose time is known"},
    {AT(gpu_copies, timed_bytes), COLUMN_U64, RULE_SUM, "The bytes of those"},
    {AT(gpu_copies, time_ns), COLUMN_U64, RULE_SUM, "The time of those"},
    {0},
};

static const struct column spans[] = {
    {AT(gpu_span, gpu), COLUMN_ID, RULE_KEY, "The GPU", AIS_GPUS},
    {AT(gpu_span, process), COLUMN_ID, RULE_KEY, "The process", AIS_PROCESSES},
    {AT(gpu_span, lane), COLUMN_TEXT, RULE_KEY, "The queue, or the direction of a copy"},
    {AT(gpu_span, start_ns), COLUMN_U64, RULE_KEY, "The start"},
    {AT(gpu_span, name), COLUMN_TEXT, RULE_KEY, "The kernel, or \"copy\""},
    {AT(gpu_span, time_ns), COLUMN_U64, RULE_SUM, "The duration"},
    {AT(gpu_span, bytes), COLUMN_U64, RULE_SUM, "Bytes copied"},
    {0},
};

static const struct column points[] = {
    {AT(gpu_point, gpu), COLUMN_ID, RULE_KEY, "The GPU", AIS_GPUS},
    {AT(gpu_point, process), COLUMN_ID, RULE_KEY, "The process", AIS_PROCESSES},
    {AT(gpu_point, time_ns), COLUMN_U64, RULE_KEY, "The instant"},
    {AT(gpu_point, dispatches), COLUMN_U64, RULE_MAX, "Dispatches completed so far"},
    {AT(gpu_point, busy_ns), COLUMN_U64, RULE_MAX, "Busy time so far"},
    {AT(gpu_point, copied_in_bytes), COLUMN_U64, RULE_MAX, "Bytes copied from the host so far"},
    {AT(gpu_point, copied_out_bytes), COLUMN_U64, RULE_MAX, "Bytes copied to the host so far"},
    {AT(gpu_point, memory_bytes), COLUMN_U64, RULE_LATEST, "Device memory held"},
    {0},
};

static const struct column libraries[] = {
    {AT(gpu_library, name), COLUMN_TEXT, RULE_KEY, "The direct storage library"},
    {AT(gpu_library, handles), COLUMN_U64, RULE_SUM, "File handle registrations"},
    {AT(gpu_library, buffers), COLUMN_U64, RULE_SUM, "Buffer registrations"},
    {AT(gpu_library, buffer_bytes), COLUMN_U64, RULE_SUM, "The buffers' sizes, summed"},
    {AT(gpu_library, fastpath_rejections), COLUMN_U64, RULE_SUM,
     "Requests that fell back without trying the fast path"},
    {0},
};

/* clang-format off */
#define REQUEST(row, field, help) \
    {#field, offsetof(struct ais_##row, requests.field), COLUMN_U64, RULE_SUM, help}
/* clang-format on */
#define REQUESTS(row)                                                                         \
    REQUEST(row, ops, "Requests, failed ones too"), REQUEST(row, bytes, "Bytes transferred"), \
        REQUEST(row, errors, "Requests that failed"),                                         \
        REQUEST(row, time_ns, "The latency of the others, summed"),                           \
        REQUEST(row, unaligned, "Requests that are misaligned for direct I/O")

static const struct column routes[] = {
    {AT(gpu_route, gpu), COLUMN_ID, RULE_KEY, "The GPU that holds the buffer", AIS_GPUS},
    {AT(gpu_route, library), COLUMN_TEXT, RULE_KEY, "The direct storage library"},
    {AT(gpu_route, path), COLUMN_U32, RULE_KEY, "The path taken", 0, ais_gpu_path_name},
    {AT(gpu_route, op), COLUMN_U32, RULE_KEY, "Read or write", 0, ais_op_name},
    REQUESTS(gpu_route),
    {AT(gpu_route, busy_ns), COLUMN_U64, RULE_SUM, "Time with a request in flight"},
    {AT(gpu_route, estimated), COLUMN_BOOL, RULE_FLAGS, "The busy time is a lower bound"},
    {AT(gpu_route, latency), COLUMN_HISTOGRAM, RULE_SUM, "Latencies in nanoseconds"},
    {0},
};

static const struct column sizes[] = {
    {AT(gpu_size, route), COLUMN_ID, RULE_KEY, "The route", AIS_GPU_ROUTES},
    {AT(gpu_size, min_bytes), COLUMN_U64, RULE_KEY, "The lower edge of the size class"},
    REQUESTS(gpu_size),
    {0},
};

static const struct column files[] = {
    {AT(gpu_file, route), COLUMN_ID, RULE_KEY, "The route", AIS_GPU_ROUTES},
    {AT(gpu_file, file), COLUMN_ID, RULE_KEY, "The file", AIS_FILES},
    {AT(gpu_file, cause), COLUMN_U32, RULE_KEY, "Why it fell back", 0, ais_gpu_cause_name},
    REQUESTS(gpu_file),
    {0},
};

const struct schema gpu_schemas[] = {
    {AIS_GPUS, "gpus", sizeof(struct ais_gpu), gpus},
    {AIS_GPU_USES, "gpu_uses", sizeof(struct ais_gpu_use), uses},
    {AIS_GPU_KERNELS, "gpu_kernels", sizeof(struct ais_gpu_kernel), kernels},
    {AIS_GPU_LINES, "gpu_lines", sizeof(struct ais_gpu_line), lines},
    {AIS_GPU_COPIES, "gpu_copies", sizeof(struct ais_gpu_copies), copies},
    {AIS_GPU_SPANS, "gpu_spans", sizeof(struct ais_gpu_span), spans},
    {AIS_GPU_POINTS, "gpu_points", sizeof(struct ais_gpu_point), points},
    {AIS_GPU_LIBRARIES, "gpu_libraries", sizeof(struct ais_gpu_library), libraries},
    {AIS_GPU_ROUTES, "gpu_routes", sizeof(struct ais_gpu_route), routes},
    {AIS_GPU_SIZES, "gpu_sizes", sizeof(struct ais_gpu_size), sizes},
    {AIS_GPU_FILES, "gpu_files", sizeof(struct ais_gpu_file), files},
    {0},
};
