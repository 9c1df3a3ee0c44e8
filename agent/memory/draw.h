/*
 * Which allocations are sampled. Points are scattered at random along the bytes that a thread
 * allocates, and each weighs the mean distance between them. A block is thus hit in proportion to
 * its size. One that is longer than any distance is certain to be hit, so it is taken out of the
 * draw and weighs exactly its own size. Safe in a signal handler, and needs no agent.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "platform/compiler.h"

struct byte_draw {
    uint64_t countdown; /* a smaller block only needs taking off this */
    uint64_t interval;  /* between points, on average; 0 until the first is drawn */
};

extern INTERNAL __thread struct byte_draw this_draw;

/* What the block stands for; 0 if it is not sampled. The more are live, the fewer are. */
uint64_t draw_weight(size_t bytes, uint32_t live_samples);

/* Puts a weight below `interval` through a second draw, which keeps its mean. */
uint64_t draw_again(uint64_t weight, uint64_t interval);

void draw_process_forked(uint32_t pid);
