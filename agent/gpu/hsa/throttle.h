/*
 * A wrapped queue is emptied into the GPU's at once, so the program never finds it full. ROCm 5
 * sets one packet aside when the GPU's queue is full, but aborts or reorders if a second follows
 * before the next doorbell. There the agent waits for room, as the program would have done.
 */
#pragma once

#include "gpu/hsa/runtime.h"

struct throttle {
    const hsa_queue_t *queue; /* NULL if the runtime needs none */
    bool overflowed;
};

/*
 * Before the `count` packets that the program wrote at `index` are watched. Every packet of the
 * lane must be. Needs the GPU lock, and lets go of it while it waits.
 */
void throttle_wait(struct throttle *throttle, struct gpu_lane *lane, uint64_t index,
                   uint64_t count);
