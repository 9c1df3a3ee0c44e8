/* The reader's side of rprof/gpu_claim.h: who else samples a GPU, and how. */
#pragma once

#include <stdbool.h>

#include "rprof/sampling.h"

struct gpu_holder {
    int pid; /* 0 if it is in another PID namespace */
    struct rprof_configuration configuration;
};

/*
 * Whether a process other than `target` holds a GPU. `device_name` is that of the GPU's record in
 * the sampling service, which starts with its PCI address.
 */
bool gpu_is_held(const char *device_name, int target, struct gpu_holder *holder);
