/* The sampled blocks of malloc and its kin. Lock-free, safe in a signal handler, and keeps errno.
 */
#pragma once

#include "memory/heap.h"

enum {
    BLOCK_FILTER_BYTES = 512 * 1024,
};

/* How many of them have each hash. NULL until there is one. */
extern INTERNAL uint8_t *block_filter;

/* One cache line of the filter serves 16 KiB of the heap, so it takes little of the cache. */
ALWAYS_INLINE size_t block_hash(const void *address)
{
    return (((uintptr_t)address >> 8) + ((uintptr_t)address >> 26)) % BLOCK_FILTER_BYTES;
}

ALWAYS_INLINE bool block_may_be_sampled(const void *address)
{
    const uint8_t *filter = rprof_load(&block_filter);

    return likely(filter) && unlikely(rprof_load(&filter[block_hash(address)]));
}

void blocks_add(const void *address, uint64_t weight, uintptr_t caller);

/* Once it has been freed, the address may be a later block's: `birth` is from before that. */
void blocks_remove(const void *address, uint64_t birth);
