/*
 * Each GPU as a device of the sampling service. The agent has no thread, so the program's own
 * dispatches and waits start, change and flush the sessions. Only the first needs the GPU lock,
 * and the others must not be called with it.
 */
#pragma once

#include "gpu/hsa/runtime.h"
#include "sampling/device.h"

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

/*
 * The runtime's PC sampling sessions, since ROCm 6.2. One thread at a time drives a GPU's session,
 * and does not hold the GPU lock: the runtime waits for callbacks that take it.
 */

struct session {
    struct gpu *gpu;
    struct device *device;                    /* for streaming */
    struct rprof_configuration configuration; /* no method while there is no session */
    uint64_t handle;
    struct pc_sample *samples; /* room for all that the runtime's buffer holds */
};

/* Looks up the runtime's functions, which it may lack. */
void pcs_bind(void);

/* Leaves all of them empty if the runtime, the driver or the GPU cannot sample. */
void pcs_offers(const struct gpu *gpu, struct rprof_offer offers[RPROF_MAX_OFFERS]);

/* Whether starting a session might clear memory of the program's. Needs the GPU lock. */
bool session_could_overwrite(const struct gpu *gpu);

hsa_status_t session_start(struct session *session, struct rprof_configuration configuration);
void session_flush(struct session *session);
void session_stop(struct session *session);
