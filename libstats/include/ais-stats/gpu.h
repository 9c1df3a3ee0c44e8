/* The tables of a profile that describe GPUs: kernels, copies, PC samples and direct storage. */
#ifndef AIS_STATS_GPU_H
#define AIS_STATS_GPU_H

#include <ais-stats/profile.h>
#include <ais-stats/sampling.h>

#ifdef __cplusplus
extern "C" {
#endif

enum ais_gpu_table {
    AIS_GPUS = AIS_GPU_TABLES,
    AIS_GPU_USES,
    AIS_GPU_KERNELS,
    AIS_GPU_LINES,
    AIS_GPU_COPIES,
    AIS_GPU_SPANS,
    AIS_GPU_POINTS,
    AIS_GPU_LIBRARIES,
    AIS_GPU_ROUTES,
    AIS_GPU_SIZES,
    AIS_GPU_FILES
};

/* One device, whichever processes used it. What a library does not tell is AIS_UNKNOWN. */
struct ais_gpu {
    const char *host;
    const char *pci_address; /* such as "0000:c1:00.0" */
    const char *name;
    const char *architecture; /* such as "gfx90a"; "" if unknown */
    int32_t numa_node;        /* -1 if unknown */
    uint64_t memory_total_bytes;
    uint64_t allocations;
    uint64_t allocated_bytes;   /* summed over the allocations */
    uint64_t peak_memory_bytes; /* of the process that held most */
    uint64_t dispatches;
    uint64_t kernel_ns;   /* summed over the dispatches, which may overlap */
    const char *sampling; /* such as "host-trap, every 1000 us"; "" if it was not sampled */
    uint64_t samples;
    uint64_t lost_samples; /* a lower bound */
};

/* One process's use of a GPU. */
struct ais_gpu_use {
    ais_id gpu;
    ais_id process;
    uint64_t memory_bytes; /* held at the snapshot, or when the process ended */
    uint64_t peak_memory_bytes;
    uint64_t first_ns; /* the start of its first kernel or copy; AIS_UNKNOWN if it ran none */
    uint64_t last_ns;  /* the end of its last */
    uint64_t busy_ns;  /* with at least one of them running */
    bool estimated;    /* busy_ns is a lower bound */
};

/* A kernel, or with no dispatches a device function that was sampled. */
struct ais_gpu_kernel {
    ais_id gpu;
    const char *name;
    uint64_t dispatches;
    uint64_t timed; /* the dispatches that time_ns covers */
    uint64_t time_ns;
    uint64_t longest_ns;
    uint64_t samples;
};

/* The PC samples of one source line. */
struct ais_gpu_line {
    ais_id kernel;
    ais_id location; /* the innermost, where functions were inlined */
    uint64_t samples;
};

enum ais_gpu_direction {
    AIS_TO_GPU,
    AIS_FROM_GPU,
    AIS_WITHIN_GPU,
    AIS_TO_PEER
};

struct ais_gpu_copies {
    ais_id gpu;
    uint32_t direction; /* enum ais_gpu_direction */
    uint64_t copies;
    uint64_t bytes;
    uint64_t timed; /* the copies that time_ns covers */
    uint64_t timed_bytes;
    uint64_t time_ns;
};

/* A bar of the timeline: a dispatch, a copy, or the rest of a run that had too many to list. */
struct ais_gpu_span {
    ais_id gpu;
    ais_id process;
    const char *lane; /* such as "queue 1" or "host-to-device" */
    uint64_t start_ns;
    const char *name;
    uint64_t time_ns;
    uint64_t bytes;
};

/* A process's counts on a GPU from its start to an instant. They cover the whole run. */
struct ais_gpu_point {
    ais_id gpu;
    ais_id process;
    uint64_t time_ns;
    uint64_t dispatches; /* completed */
    uint64_t busy_ns;
    uint64_t copied_in_bytes;
    uint64_t copied_out_bytes;
    uint64_t memory_bytes; /* held at that instant */
};

/* The registrations with a direct storage library. */
struct ais_gpu_library {
    const char *name; /* "hipFile" or "cuFile" */
    uint64_t handles;
    uint64_t buffers;
    uint64_t buffer_bytes;
    uint64_t fastpath_rejections; /* requests that fell back without trying the fast path */
};

enum ais_gpu_path {
    AIS_PATH_UNKNOWN,
    AIS_PATH_FAST,
    AIS_PATH_FALLBACK
};

/* The likely reason for a fallback. */
enum ais_gpu_cause {
    AIS_CAUSE_NONE,
    AIS_CAUSE_UNKNOWN,
    AIS_CAUSE_DRIVER,
    AIS_CAUSE_HOST_MEMORY,
    AIS_CAUSE_FILE_SYSTEM,
    AIS_CAUSE_ALIGNMENT,
    AIS_CAUSE_NOT_DIRECT
};

/* What more is known of a cause. */
enum ais_gpu_detail {
    AIS_DETAIL_NONE,
    AIS_DETAIL_NO_NVIDIA_FS, /* of AIS_CAUSE_DRIVER */
    AIS_DETAIL_NOT_ORDERED   /* of AIS_CAUSE_FILE_SYSTEM: an ext4 that is not data=ordered */
};

/* `ops` includes the requests that failed; `bytes` and `time_ns` are those of the others. */
struct ais_gpu_requests {
    uint64_t ops;
    uint64_t bytes;
    uint64_t errors;
    uint64_t time_ns;
    uint64_t unaligned;
};

/* One library's reads or writes for one GPU by one path. */
struct ais_gpu_route {
    ais_id gpu; /* 0 if the buffer is on none, or on one that is not known */
    const char *library;
    uint32_t path; /* enum ais_gpu_path */
    uint32_t op;   /* AIS_OP_READ or AIS_OP_WRITE */
    struct ais_gpu_requests requests;
    uint64_t busy_ns; /* with a request in flight, summed over processes */
    bool estimated;   /* busy_ns is a lower bound */
    struct ais_histogram latency_ns;
};

/* A route's requests from min_bytes to just under twice that; 0 stands for all under 4 KiB. */
struct ais_gpu_size {
    ais_id route;
    uint64_t min_bytes;
    struct ais_gpu_requests requests;
};

struct ais_gpu_file {
    ais_id route;
    ais_id file;
    uint32_t cause; /* enum ais_gpu_cause */
    struct ais_gpu_requests requests;
    uint32_t detail; /* enum ais_gpu_detail */
};

/* Reads "on", "off", METHOD, INTERVAL or METHOD:INTERVAL, with the defaults that suit a GPU. */
AIS_API enum ais_status ais_gpu_configuration_parse(const char *text,
                                                    struct ais_configuration *configuration);

/* NULL for a value that the enum lacks. */
AIS_API const char *ais_gpu_direction_name(unsigned direction);
AIS_API const char *ais_gpu_path_name(unsigned path);
AIS_API const char *ais_gpu_cause_name(unsigned cause);
AIS_API const char *ais_gpu_detail_name(unsigned detail);

#ifdef __cplusplus
}
#endif
#endif
