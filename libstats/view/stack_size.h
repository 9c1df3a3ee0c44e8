/*
 * A profile shares the frames of its stacks, and some formats spell each stack out in full. A small
 * profile could thus make a report of any size.
 */
#pragma once

#include "view/view.h"

enum {
    SPELLED_FREELY_BYTES = 512 << 20,
    SPELLED_BYTES_PER_STACK = 4 << 10,
};

static inline bool stacks_fit(uint64_t bytes, uint64_t stacks)
{
    return bytes <= SPELLED_FREELY_BYTES + stacks * SPELLED_BYTES_PER_STACK;
}

/* For a format that walks each sample's stack. Returns 0, E2BIG or ENOMEM. */
int check_sample_stacks(const struct view *view);

/* The same, for one that writes every name in the stacks of the calls in flight. */
int check_call_stacks(const struct view *view);
