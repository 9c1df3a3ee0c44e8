/* Publishing finished work: its time, its span, and the points of the timeline. Needs the lock. */
#pragma once

#include "gpu/busy.h"
#include "gpu/records.h"

/* Of one GPU, whichever runtime drives it. */
struct activity {
    struct rprof_gpu *record;
    uint64_t origin_ns; /* when the process first turned to a GPU */
    uint64_t point_ns;  /* when its counts last went into the timeline */
    uint64_t dispatches_timed;
    struct busy busy;
};

/* A dispatch or a copy. */
struct job {
    struct rprof_gpu_kernel *kernel; /* NULL for a copy, whose direction is its lane's number */
    uint64_t bytes;
};

/* `lane` is as in struct rprof_gpu_span. */
void activity_add_job(struct activity *gpu, uint32_t lane, struct job job, uint64_t start_ns,
                      uint64_t end_ns);

/* Publishes how much of the GPU's memory the process holds from now on. */
void activity_set_memory(struct activity *gpu, uint64_t bytes);

void activity_forget(void);
