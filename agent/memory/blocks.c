#include "memory/blocks.h"

#include "memory/table.h"
#include "platform/kernel.h"
#include "thread/thread.h"

enum {
    SECOND_FILTER_BYTES = 64 * 1024,
    BOTH_FILTERS_BYTES = BLOCK_FILTER_BYTES + SECOND_FILTER_BYTES,
};

uint8_t *block_filter;

static struct block_table blocks;

static uint8_t *make_filter(void)
{
    uint8_t *fresh = kernel_map(BOTH_FILTERS_BYTES), *found = NULL;

    if (!fresh || __atomic_compare_exchange_n(&block_filter, &found, fresh, false, __ATOMIC_ACQ_REL,
                                              __ATOMIC_ACQUIRE))
        return fresh;
    kernel_unmap(fresh, BOTH_FILTERS_BYTES);
    return found;
}

/* A second filter, behind the first, spares the table most of what passes that one by chance. */
static uint8_t *second_count(const void *address)
{
    return &block_filter[BLOCK_FILTER_BYTES + hash_word((uintptr_t)address) % SECOND_FILTER_BYTES];
}

/* One that reaches its limit stays there. */
static void change_count(uint8_t *count, int change)
{
    uint8_t found = rprof_load(count);

    while (found < UINT8_MAX && !__atomic_compare_exchange_n(count, &found, found + change, true,
                                                             __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

static void count(const void *address, int change)
{
    change_count(&block_filter[block_hash(address)], change);
    change_count(second_count(address), change);
    rprof_add_shared(&heap.live_samples, change);
}

/* The counts go up first, so that they are never too low. */
static bool insert(const struct block *block)
{
    const void *address = (void *)block->start;

    if (!rprof_acquire(&block_filter) && !make_filter())
        return false;
    count(address, 1);
    if (block_table_insert(&blocks, block->start, block))
        return true;
    count(address, -1);
    return false;
}

void blocks_add(const void *address, uint64_t weight, uintptr_t caller)
{
    struct block block = {(uintptr_t)address, (uintptr_t)address + 1, .weight = weight,
                          .source = RPROF_MEMORY_ALLOCATED};

    if (!agent_active() || rprof_load(&heap_state) != HEAP_ON)
        return;
    /* One that was freed out of sight. */
    blocks_remove(address, UINT64_MAX);
    heap_add(&block, caller);
    if (block.weight && !insert(&block))
        heap_lose(&block);
}

void blocks_remove(const void *address, uint64_t birth)
{
    struct selection selection = {(uintptr_t)address, (uintptr_t)address + 1, birth};
    struct block block;

    if (!block_may_be_sampled(address) || !rprof_load(second_count(address)) || !agent_active() ||
        !block_table_take(&blocks, selection.start, &selection, &block))
        return;
    count(address, -1);
    heap_subtract(&block, block.weight);
}
