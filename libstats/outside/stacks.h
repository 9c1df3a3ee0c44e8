/* The samples of a process without the agent, as a tree of frames. Starts zeroed. */
#pragma once

#include "base/index.h"
#include "decode/decode.h"
#include "outside/code_map.h"

struct outside_frame;

struct stacks {
    bool user_mode_only; /* the kernel does not allow samples of its own time */
    struct code_map code;
    struct outside_frame *frames;
    uint32_t count;
    struct index index;
};

/* `addresses` are the PC, then return addresses. False if there is no room for the stack. */
bool stacks_add(struct stacks *stacks, const uint64_t *addresses, size_t count, uint64_t cpu_ns);

/* `symbolizer` may be NULL. */
void stacks_describe(const struct stacks *stacks, struct ais_profile *profile, ais_id process,
                     struct symbolizer *symbolizer);
void stacks_free(struct stacks *stacks);
