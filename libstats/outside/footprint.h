/*
 * The innermost return addresses of a system call. While the kernel computes for that call they
 * stay in place, and the thread's next call of a function overwrites one.
 */
#pragma once

#include "outside/unwind.h"

enum {
    FOOTPRINT_FRAMES = 8,
};

struct footprint {
    unsigned count;
    uint64_t slots[FOOTPRINT_FRAMES];
    uint64_t addresses[FOOTPRINT_FRAMES];
};

/* Of a stack that has only native frames. */
struct footprint footprint_of(const struct raw_stack *stack);
bool footprint_is_intact(const struct footprint *footprint, const struct subject *subject);
