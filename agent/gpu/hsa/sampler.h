/*
 * Each GPU as a device of the sampling service. The agent has no thread, so the program's own
 * dispatches and waits start, change and flush the sessions. Only the first needs the GPU lock,
 * and the others must not be called with it.
 */
#pragma once

#include "gpu/hsa/runtime.h"

/* Returns whether AIS_STATS_GPU_SAMPLING asks for samples. */
bool samplers_open(void);

/* These two cost a few loads unless something is due. */
void gpu_sampler_poll(struct gpu *gpu);
void gpu_samplers_poll(void);

bool samplers_are_running(void);
void samplers_flush(void);
/* Flushes for the last time in this image. It gives up rather than wait for another thread. */
void samplers_drain(void);
/* Stops them until the next samplers_open(). */
void samplers_close(void);
