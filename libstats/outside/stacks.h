/* The stacks that were read from a process, as a tree of frames with no names yet. Starts zeroed.
 */
#pragma once

#include "base/index.h"
#include "outside/subject.h"

struct stacks {
    struct kept_frame *frames;
    uint32_t count;
    struct index index;
};

/* Its number, from 1. 0 if it is empty, or there is no room. */
uint32_t stacks_add(struct stacks *stacks, struct subject *subject, const struct raw_stack *stack);

/* The same for some frames, the innermost first, that are called from the stack `caller`. */
uint32_t stacks_push(struct stacks *stacks, struct subject *subject, uint32_t caller,
                     const struct raw_frame *frames, size_t count);

/* The stack's number if it has been added, or else 0. */
uint32_t stacks_find(const struct stacks *stacks, struct subject *subject,
                     const struct raw_stack *stack);

/* What is left of a stack without its outermost script and all that that has called. */
uint32_t stacks_below_scripts(const struct stacks *stacks, uint32_t stack);

/* The profile's stack for each number, with [unsampled] for 0. For free(); NULL without memory. */
ais_id *stacks_name(const struct stacks *stacks, const struct subject *subject,
                    struct ais_profile *profile);

void stacks_free(struct stacks *stacks);
