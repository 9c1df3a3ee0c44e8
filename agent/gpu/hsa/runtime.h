/* What the parts of the HSA tool share. All of it is under the GPU lock, except where noted. */
#pragma once

#include <sys/queue.h>

#include "gpu/activity.h"
#include "gpu/hsa/table.h"
#include "gpu/library.h"
#include "gpu/lock.h"
#include "gpu/map.h"
#include "gpu/records.h"

/* Work that tends to end in the order in which it began: a queue, or one direction of copies. */
struct gpu_lane {
    struct gpu *gpu;
    uint32_t number; /* as in struct rprof_gpu_span */
    uint32_t count;  /* of the pending work */
    TAILQ_HEAD(, work) pending;
    LIST_ENTRY(gpu_lane) with_work;
};

/* It outlasts hsa_shut_down(), and serves again after the next hsa_init(). */
struct gpu {
    struct gpu *next;
    struct rprof_gpu *record;
    uint32_t index;
    hsa_agent_t agent;                 /* 0 while the runtime does not have this GPU */
    uint32_t queues;                   /* how many were ever made */
    uint64_t fine_grained_allocations; /* that the program holds */
    struct gpu_lane copies[RPROF_GPU_DIRECTIONS];
    struct rprof_gpu_kernel *other_kernels;
    struct sampler *sampler; /* NULL if it was never asked what it can sample */
    struct activity activity;
};

struct runtime {
    bool loaded;    /* from its start to its shutdown, in the process that started it */
    bool inherited; /* it was loaded before a fork */
    struct library library;
    uint32_t table_bytes;
    uint32_t users; /* calls of hsa_init() that hsa_shut_down() has yet to undo */
    uint64_t first_loaded_ns;
    struct gpu *gpus; /* only ever grows at its head, so it may be walked without the lock */
    struct map pools; /* of device memory, to their GPUs and whether they are fine-grained */
};

extern INTERNAL struct runtime runtime;

/* gpu_enter(), if the runtime is measured. */
bool runtime_enter(void);
/* The same, in a call that gives a GPU something to do, which is a gap in a forked child. */
bool runtime_enter_for_work(void);

void agents_discover(void);
/* NULL for a CPU. */
struct gpu *gpu_of_agent(hsa_agent_t agent);
/* NULL for host memory, which also sets `on_host`, and for memory that the runtime does not know.
 */
struct gpu *gpu_of_buffer(const void *buffer, bool *on_host);

/*
 * Each part puts its hooks into the table when the runtime is loaded, drops what belonged to the
 * runtime when that is unloaded, and forgets everything in a forked child.
 */
void memory_hook(struct hsa_calls *calls);
void memory_unload(void);
void memory_forget(void);

void copies_hook(struct hsa_calls *calls);
void signals_hook(struct hsa_calls *calls);

void queues_hook(struct hsa_calls *calls);
void queues_unload(void);
void queues_forget(void);

void kernels_hook(struct hsa_calls *calls);
void kernels_unload(void);
void kernels_forget(void);
/* The record for the address in a dispatch packet; NULL if the segment has no room at all. */
struct rprof_gpu_kernel *kernel_record(struct gpu *gpu, uint64_t kernel_object);
