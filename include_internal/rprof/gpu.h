/* GPUs: their kernels, copies, PC samples and direct storage. See docs/segment/gpu.md. */
#pragma once

#include "rprof/buckets.h"
#include "rprof/segment.h"

enum {
    RPROF_GPUS = RPROF_GPU_TYPES,
    RPROF_GPU_KERNELS,
    RPROF_GPU_SPANS,
    RPROF_GPU_POINTS,
    RPROF_GPU_PCS,
    RPROF_GPU_IMAGES, /* the bytes of a code object, stride 1 */
    RPROF_GPU_LIBRARIES,
    RPROF_GPU_ROUTES,
    RPROF_GPU_FILES,
};

enum rprof_gpu_direction {
    RPROF_TO_GPU,
    RPROF_FROM_GPU,
    RPROF_WITHIN_GPU,
    RPROF_TO_PEER, /* counted by the GPU that it leaves */
    RPROF_GPU_DIRECTIONS
};

/* Work is counted when it is submitted, and timed once it is seen to be complete. */
struct rprof_gpu_work {
    uint64_t count;
    uint64_t bytes;
    uint64_t timed_count;
    uint64_t timed_bytes;
    uint64_t time_ns;
};

enum rprof_gpu_flags {
    RPROF_GPU_WATCHED = 1 << 0, /* through HSA; otherwise only its direct storage is known */
    RPROF_GPU_BUSY_ESTIMATED = 1 << 1,
    RPROF_GPU_SAMPLING = 1 << 2, /* the runtime may hold samples that are not yet published */
};

/* `name` to `memory_total_bytes` are write-once, the rest are counters. */
struct rprof_gpu {
    rprof_ref name;
    rprof_ref architecture;
    uint32_t pci_domain;
    uint32_t pci_location; /* bus << 8 | device << 3 | function */
    uint64_t memory_total_bytes;
    uint32_t flags;
    uint16_t sampling_method; /* of the latest session, as in sampling.h */
    uint16_t sampling_unit;
    uint64_t sampling_interval; /* 0 if there was none */
    uint64_t samples_lost;

    uint64_t allocations;
    uint64_t allocated_bytes;
    uint64_t memory_bytes;
    uint64_t peak_memory_bytes;

    uint64_t first_ns;     /* the start of the first kernel or copy */
    uint64_t last_ns;      /* the end of the last */
    uint64_t busy_ns;      /* with at least one of them running */
    uint64_t spans_end_ns; /* work from here on may have no span; 0 while all has */
    uint64_t changed_ns;   /* when the counts of the timeline last changed */
    struct rprof_gpu_work copies[RPROF_GPU_DIRECTIONS];
};

/* Made at a kernel's first dispatch. Counters. */
struct rprof_gpu_kernel {
    rprof_ref gpu;
    rprof_ref name; /* the symbol, without ".kd"; 0 stands for the kernels that have no record */
    uint64_t longest_ns;
    struct rprof_gpu_work work;
};

/* One dispatch or copy. Write-once. */
struct rprof_gpu_span {
    uint64_t start_ns;
    uint64_t time_ns;
    uint64_t bytes;
    rprof_ref owner; /* a kernel, or for a copy a GPU */
    uint32_t lane;   /* for a kernel its queue's number, for a copy its direction */
};

/* A GPU's counts up to an instant. Write-once. */
struct rprof_gpu_point {
    rprof_ref gpu;
    uint32_t reserved;
    uint64_t time_ns;
    uint64_t dispatches;
    uint64_t busy_ns;
    uint64_t copied_in_bytes;
    uint64_t copied_out_bytes;
    uint64_t memory_bytes;
};

/* The samples of one instruction. `samples` is a counter. */
struct rprof_gpu_pc {
    rprof_ref gpu;
    rprof_ref origin; /* 0, with address 0, for all that could not be placed */
    uint64_t address;
    uint64_t samples;
};

enum rprof_gpu_library_id {
    RPROF_HIPFILE,
    RPROF_CUFILE,
    RPROF_GPU_LIBRARY_IDS
};

/* A direct storage library, and the registrations that succeeded. Counters. */
struct rprof_gpu_library {
    uint32_t library;
    uint32_t unfinished; /* batch and stream requests whose end has not been seen */
    uint64_t handles;
    uint64_t buffers;
    uint64_t buffer_bytes;
};

enum rprof_gpu_path {
    RPROF_PATH_UNKNOWN,
    RPROF_PATH_FAST,
    RPROF_PATH_FALLBACK,
    RPROF_GPU_PATHS
};

/* The likely reason for a fallback. */
enum rprof_gpu_cause {
    RPROF_CAUSE_NONE,
    RPROF_CAUSE_UNKNOWN,
    RPROF_CAUSE_DRIVER, /* the fast path was tried and failed, or its driver is missing */
    RPROF_CAUSE_HOST_MEMORY,
    RPROF_CAUSE_FILE_SYSTEM,
    RPROF_CAUSE_ALIGNMENT,
    RPROF_CAUSE_NOT_DIRECT,
    RPROF_GPU_CAUSES
};

/* What more is known of a cause. */
enum rprof_gpu_detail {
    RPROF_DETAIL_NONE,
    RPROF_DETAIL_NO_NVIDIA_FS, /* of RPROF_CAUSE_DRIVER */
    RPROF_DETAIL_NOT_ORDERED,  /* of RPROF_CAUSE_FILE_SYSTEM: an ext4 that is not data=ordered */
    RPROF_GPU_DETAILS
};

enum {
    RPROF_GPU_SIZE_CLASSES = 16,
};

/* As in AMD's ais-stats: under 4 KiB, then by powers of two up to 64 MiB and above. */
static inline unsigned rprof_gpu_size_class(uint64_t bytes)
{
    unsigned size_class = 63 - (unsigned)__builtin_clzll(bytes | 2048) - 11;

    return size_class < RPROF_GPU_SIZE_CLASSES ? size_class : RPROF_GPU_SIZE_CLASSES - 1;
}

/* `ops` includes the requests that failed; `bytes` and `time_ns` are those of the others. */
struct rprof_gpu_requests {
    uint64_t ops;
    uint64_t bytes;
    uint64_t errors;
    uint64_t time_ns;
    uint64_t unaligned;
};

/* One library's reads or writes for one GPU by one path. Counters. */
struct rprof_gpu_route {
    rprof_ref gpu; /* 0 if the buffer is on none, or on one that is not known */
    uint8_t library;
    uint8_t path;
    uint8_t op;
    uint8_t busy_estimated;
    uint64_t busy_ns; /* with at least one request in flight */
    struct rprof_gpu_requests by_size[RPROF_GPU_SIZE_CLASSES];
    uint64_t latency[RPROF_LATENCY_BUCKETS];
};

/* A route's requests on one file, with one cause. Counters. */
struct rprof_gpu_file {
    rprof_ref route;
    rprof_ref file;
    uint32_t cause;
    uint32_t detail;
    struct rprof_gpu_requests requests;
};

_Static_assert(sizeof(struct rprof_gpu) == 280, "see docs/segment/gpu.md");
_Static_assert(sizeof(struct rprof_gpu_kernel) == 56, "see docs/segment/gpu.md");
_Static_assert(sizeof(struct rprof_gpu_span) == 32, "see docs/segment/gpu.md");
_Static_assert(sizeof(struct rprof_gpu_point) == 56, "see docs/segment/gpu.md");
_Static_assert(sizeof(struct rprof_gpu_pc) == 24, "see docs/segment/gpu.md");
_Static_assert(sizeof(struct rprof_gpu_library) == 32, "see docs/segment/gpu.md");
_Static_assert(sizeof(struct rprof_gpu_route) == 3216, "see docs/segment/gpu.md");
_Static_assert(sizeof(struct rprof_gpu_file) == 56, "see docs/segment/gpu.md");
_Static_assert(__builtin_offsetof(struct rprof_gpu, sampling_interval) == 32 &&
                   __builtin_offsetof(struct rprof_gpu, first_ns) == 80 &&
                   __builtin_offsetof(struct rprof_gpu, copies) == 120 &&
                   __builtin_offsetof(struct rprof_gpu_kernel, work) == 16 &&
                   __builtin_offsetof(struct rprof_gpu_route, by_size) == 16 &&
                   __builtin_offsetof(struct rprof_gpu_route, latency) == 656 &&
                   __builtin_offsetof(struct rprof_gpu_file, requests) == 16,
               "see docs/segment/gpu.md");
