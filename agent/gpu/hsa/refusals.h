/* Saying why a GPU is not sampled as was asked. Needs the GPU lock. */
#pragma once

#include "publish/gaps.h"
#include "rprof/gpu.h"
#include "rprof/gpu_claim.h"
#include "sampling/device.h"

/* The agent's side of rprof/gpu_claim.h. Needs the GPU lock. */

struct holder {
    int pid; /* 0 if it is in another PID namespace */
    struct rprof_configuration configuration;
};

/* False, with nothing taken, if `rival` holds the GPU with another configuration. */
bool claim_take(const struct rprof_gpu *gpu, struct rprof_configuration configuration,
                struct holder *rival);

void claim_release(const struct rprof_gpu *gpu);

/* The latest refusal on one GPU. The same one is published only once. */
struct refusal {
    struct gap gap;
    char message[384];
    rprof_ref note;
};

/* Each publishes a gap, and returns its message as a note for device_acknowledge(). */
rprof_ref refuse_unsupported(struct refusal *refusal, const struct rprof_gpu *gpu,
                             struct rprof_configuration wanted, const struct device *device);
rprof_ref refuse_held(struct refusal *refusal, const struct rprof_gpu *gpu,
                      struct rprof_configuration wanted, const struct holder *holder);
rprof_ref refuse_unsafe(struct refusal *refusal, const struct rprof_gpu *gpu,
                        struct rprof_configuration wanted);
rprof_ref refuse_failed(struct refusal *refusal, const struct rprof_gpu *gpu,
                        struct rprof_configuration wanted, unsigned status);

/* Such as "0000:c1:00.0 AMD Instinct MI210". */
rprof_ref gpu_title(const struct rprof_gpu *gpu);
