/* Saying why a GPU is not sampled as was asked. Needs the GPU lock. */
#pragma once

#include "gpu/hsa/claim.h"
#include "publish/gaps.h"
#include "sampling/device.h"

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
