#include "memory/heap.h"

#include "memory/allocators.h"
#include "memory/draw.h"
#include "memory/holdings.h"
#include "platform/clock.h"
#include "platform/token_bucket.h"
#include "publish/gaps.h"
#include "python/locks.h"
#include "python/python.h"
#include "sampling/known_stacks.h"
#include "sampling/sampler.h"
#include "sampling/stacks.h"
#include "thread/thread.h"

enum {
    /* A sample on a stack that is not known yet weighs this much when walks come too often. */
    HURRIED_WEIGHT = 8 * RPROF_HEAP_INTERVAL_BYTES,
    /* Or more, so that a great variety of stacks leaves room for those of the other samples. */
    HOLDINGS_PER_DOUBLING = 4096,
    MOST_DOUBLINGS = 5,
};

static const struct token_bucket walk_bucket = {.interval_ns = 4 * 1000 * 1000, .burst = 32};

static struct gap turned_off = {
    "memory-off",
    "the heap was not sampled, so it is not known which lines hold memory; leave out --no-memory, "
    "or unset AIS_STATS_MEMORY",
};
static struct gap sanitized = {
    "memory-off",
    "a sanitizer watches this program's heap, so it was not sampled and it is not known which "
    "lines hold memory; build the program without -fsanitize",
};
static struct gap own_allocator = {
    "memory-own-allocator",
    "the program has malloc linked into it, so its memory is put on the lines at which that "
    "allocator mapped more, and not on those that hold it; link the allocator as a shared library",
};
static struct gap full = {
    "memory-full",
    "there was no room to follow some sampled blocks, so lines hold more than is shown; raise "
    "`ulimit -v`, or give the segment more room",
};

enum heap_state heap_state;
struct heap heap;

static uint64_t births_at_fork;
static __thread uint64_t walk_due_ns;

void heap_process_starts(bool forked, bool wanted)
{
    allocators_survey();
    if (!wanted || allocators.sanitized) {
        rprof_store(&heap_state, HEAP_OFF);
        gap_note(wanted ? &sanitized : &turned_off);
        return;
    }
    if (allocators.linked_in)
        gap_note(&own_allocator);
    if (forked) {
        births_at_fork = heap.births;
        draw_process_forked(this_thread.tid);
        holdings_process_forked(heap.live_bytes);
    } else {
        allocators_find_back_ends();
    }
    rprof_store(&heap_state, HEAP_ON);
}

static uint64_t least_weight_for_walk(void)
{
    uint32_t doublings = holdings_count() / HOLDINGS_PER_DOUBLING;
    uint64_t least = (uint64_t)RPROF_HEAP_INTERVAL_BYTES
                     << (doublings < MOST_DOUBLINGS ? doublings : MOST_DOUBLINGS);

    if (least < HURRIED_WEIGHT && !token_bucket_take(&walk_due_ns, walk_bucket, clock_now()))
        return HURRIED_WEIGHT;
    return least;
}

static COLD rprof_ref take_new_stack(struct writer *writer, struct standpoint standpoint,
                                     uint64_t *weight)
{
    *weight = draw_again(*weight, least_weight_for_walk());
    return *weight ? known_stack_learn_here(writer, standpoint) : 0;
}

static rprof_ref find_stack(struct writer *writer, uintptr_t caller, uint64_t *weight)
{
    /* By then another thread may be freeing this one's frames. */
    if (!python_absent && python_is_finalizing())
        return 0;

    struct standpoint standpoint = standpoint_here(writer, &caller, caller);

    return known_stack_find(writer, standpoint) ?: take_new_stack(writer, standpoint, weight);
}

static void count_sample(struct writer *writer, struct block *block, uintptr_t caller)
{
    rprof_ref stack = writer && sampler_is_on() ? find_stack(writer, caller, &block->weight) : 0;

    if (!block->weight)
        return;
    block->holding = holding_for(writer, stack, block->source);
    if (!block->holding) {
        block->weight = 0;
        gap_note(&full);
        return;
    }
    rprof_add_shared(&heap.live_bytes, block->weight);
    holding_add(block->holding, block->weight);
}

/* The writer is held so that a signal handler's fork leaves the segment's addresses mapped. */
void heap_add(struct block *block, uintptr_t caller)
{
    struct writer *writer = block->weight ? agent_writer() : NULL;

    block->birth = __atomic_add_fetch(&heap.births, 1, __ATOMIC_RELAXED);
    if (block->weight)
        count_sample(writer, block, caller);
    if (writer)
        writer_leave(writer);
}

void heap_subtract(const struct block *block, uint64_t weight)
{
    if (!weight)
        return;

    struct writer *writer = agent_writer();

    rprof_add_shared(&heap.live_bytes, -weight);
    holding_subtract(block->birth > births_at_fork ? block->holding : holding_inherited(), weight);
    if (writer)
        writer_leave(writer);
}

void heap_lose(const struct block *block)
{
    gap_note(&full);
    heap_subtract(block, block->weight);
}
