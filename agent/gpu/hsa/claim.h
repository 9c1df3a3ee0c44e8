/* The agent's side of rprof/gpu_claim.h. Needs the GPU lock. */
#pragma once

#include <stdbool.h>

#include "rprof/gpu.h"
#include "rprof/gpu_claim.h"

struct holder {
    int pid; /* 0 if it is in another PID namespace */
    struct rprof_configuration configuration;
};

/* False, with nothing taken, if `rival` holds the GPU with another configuration. */
bool claim_take(const struct rprof_gpu *gpu, struct rprof_configuration configuration,
                struct holder *rival);

void claim_release(const struct rprof_gpu *gpu);
