/*
 * The sampled heap: giving a block its stack, and counting it while it lives. Lock-free, safe in a
 * signal handler, and keeps errno. No writer is held.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "platform/compiler.h"
#include "rprof/memory.h"
#include "rprof/seqlock.h"

enum heap_state {
    HEAP_UNDECIDED, /* until the agent starts */
    HEAP_ON,
    HEAP_OFF,
};

/* On a cache line of its own, as every sample changes it. */
struct heap {
    _Alignas(64) uint64_t births;
    uint64_t live_bytes;
    uint32_t live_samples; /* the blocks in the tables that have a weight */
};

extern INTERNAL enum heap_state heap_state;
extern INTERNAL struct heap heap;

struct block {
    uintptr_t start;
    uintptr_t end;
    uint64_t birth;    /* its place among all the blocks of this image and its forked ancestors */
    uint64_t weight;   /* 0 in a mapping that was not sampled */
    rprof_ref holding; /* in the segment of the process that allocated it */
    enum rprof_memory_source source;
};

void heap_process_starts(bool forked, bool wanted);

/* The birth of the latest block. */
ALWAYS_INLINE uint64_t heap_births(void)
{
    return rprof_load(&heap.births);
}

/* The rest needs agent_active(). */

/* Gives a new block its birth, and counts its weight, which may change, for the calling stack. */
void heap_add(struct block *block, uintptr_t caller);

/* Takes all or some of a block's weight off. */
void heap_subtract(const struct block *block, uint64_t weight);

/* For a block that was added, and found no room in a table. */
void heap_lose(const struct block *block);
