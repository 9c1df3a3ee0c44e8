/* Publishing finished work: its time, its span, and the points of the timeline. Needs the lock. */
#pragma once

#include "gpu/hsa/runtime.h"

/* A dispatch or a copy. */
struct job {
    struct rprof_gpu_kernel *kernel; /* NULL for a copy, whose direction is its lane's number */
    uint64_t bytes;
};

void activity_add_job(struct gpu_lane *lane, struct job job, uint64_t start_ns, uint64_t end_ns);

/* Publishes how much of the GPU's memory the process holds from now on. */
void activity_set_memory(struct gpu *gpu, uint64_t bytes);

void activity_forget(void);
