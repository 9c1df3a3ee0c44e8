#include "memory/regions.h"

#include <sys/mman.h>

#include "memory/allocators.h"
#include "memory/draw.h"
#include "memory/table.h"
#include "platform/memory.h"
#include "thread/thread.h"

enum {
    /* Writable ones that weigh nothing are kept in case mremap makes them grow. */
    MOST_WEIGHTLESS = 8192,
};

/*
 * A region's order is the logarithm of its length, rounded down. Its key is its order and the cell
 * of that size in which it starts, so it reaches no further than two cells beyond.
 */
struct regions {
    struct block_table table;
    uint64_t orders; /* a bit for each that there has been */
    uint32_t weightless;
};

static struct regions writable, reserved;

static uintptr_t key_of(uintptr_t cell, unsigned order)
{
    return cell << 6 | order;
}

static uint32_t *count_of(struct regions *regions, const struct block *region)
{
    return region->weight ? &heap.live_samples : &regions->weightless;
}

/* The count goes up first, so that it never falls below 0. */
static void keep(struct regions *regions, const struct block *region)
{
    unsigned order = 63 - (unsigned)__builtin_clzl(region->end - region->start);

    if (regions == &writable && !region->weight &&
        rprof_load(&writable.weightless) >= MOST_WEIGHTLESS)
        return;
    __atomic_fetch_or(&regions->orders, 1ULL << order, __ATOMIC_RELAXED);
    rprof_add_shared(count_of(regions, region), 1);
    if (block_table_insert(&regions->table, key_of(region->start >> order, order), region))
        return;
    rprof_add_shared(count_of(regions, region), -1);
    heap_lose(region);
}

/* Returns its weight, which is 0 if it is empty. */
static uint64_t keep_part(struct regions *regions, const struct block *whole, uintptr_t start,
                          uintptr_t end)
{
    uint64_t length = whole->end - whole->start;
    struct block part = *whole;

    if (start >= end)
        return 0;
    part.start = start;
    part.end = end;
    part.weight = whole->weight == length ? end - start : whole->weight * (end - start) / length;
    keep(regions, &part);
    return part.weight;
}

struct search {
    struct regions *regions;
    struct selection selection;
    uint64_t orders; /* that are left to look through */
    uint32_t cursor; /* among the cells of the lowest of those, or among all buckets */
    bool by_key;
};

static struct selection selection_of(struct region_call call)
{
    return (struct selection){call.start, page_floor(call.start + call.length + SMALLEST_PAGE - 1),
                              call.birth};
}

static struct search search_in(struct regions *regions, struct region_call call)
{
    uint64_t orders = call.length ? rprof_load(&regions->orders) : 0;
    bool by_key = !orders || call.length >> __builtin_ctzl(orders) <
                                 block_table_buckets(&regions->table) / TABLE_LEVELS;

    return (struct search){regions, selection_of(call), orders, .by_key = by_key};
}

static bool take_next(struct search *search, struct block *region)
{
    struct block_table *table = &search->regions->table;
    const struct selection *range = &search->selection;

    if (!search->by_key)
        return block_table_take_next(table, &search->cursor, range, region);
    for (; search->orders; search->orders &= search->orders - 1, search->cursor = 0) {
        unsigned order = (unsigned)__builtin_ctzl(search->orders);
        uintptr_t last = (range->end - 1) >> order, cells = last - (range->start >> order) + 3;

        for (; search->cursor < cells; search->cursor++) {
            if (block_table_take(table, key_of(last - search->cursor, order), range, region))
                return true;
        }
    }
    return false;
}

/* Takes the range out of one region that it overlaps, and gives the piece that is gone. */
static bool cut_next(struct search *search, struct block *piece)
{
    const struct selection *range = &search->selection;

    if (!take_next(search, piece))
        return false;
    rprof_add_shared(count_of(search->regions, piece), -1);
    heap_subtract(piece, piece->weight -
                             keep_part(search->regions, piece, piece->start, range->start) -
                             keep_part(search->regions, piece, range->end, piece->end));
    piece->start = piece->start > range->start ? piece->start : range->start;
    piece->end = piece->end < range->end ? piece->end : range->end;
    return true;
}

/* Returns the source of what was there, or 0. */
static enum rprof_memory_source cut(struct regions *regions, struct region_call call)
{
    struct search search = search_in(regions, call);
    enum rprof_memory_source source = 0;

    for (struct block piece; cut_next(&search, &piece);)
        source = piece.source;
    return source;
}

/* What an allocator maps is counted when it hands it out. */
static bool is_counted(uintptr_t caller)
{
    return rprof_load(&heap_state) == HEAP_ON && !allocators_map_at(caller) && agent_active();
}

static void add(struct regions *regions, struct region_call call, enum rprof_memory_source source)
{
    struct block region = {call.start, selection_of(call).end, .source = source};

    if (regions == &writable)
        region.weight = draw_weight(region.end - region.start, rprof_load(&heap.live_samples));
    heap_add(&region, call.caller);
    keep(regions, &region);
}

void regions_unmapped(struct region_call call)
{
    if (!(rprof_load(&writable.orders) | rprof_load(&reserved.orders)) || !agent_active())
        return;
    cut(&writable, call);
    cut(&reserved, call);
}

void regions_mapped(struct region_call call, int protection, int flags)
{
    bool counted = flags & MAP_ANONYMOUS && is_counted(call.caller);

    /* Even without MAP_FIXED, what was there may have been unmapped out of sight. */
    if (counted || flags & MAP_FIXED)
        regions_unmapped(call);
    if (counted)
        add(protection & PROT_WRITE ? &writable : &reserved, call,
            (flags & MAP_TYPE) == MAP_PRIVATE ? RPROF_MEMORY_MAPPED : RPROF_MEMORY_SHARED);
}

void regions_remapped(struct region_call old, uintptr_t start, size_t length)
{
    if (!is_counted(old.caller))
        return;

    struct region_call call = {start, length, old.birth, old.caller};
    enum rprof_memory_source was_writable = cut(&writable, old), was_reserved = cut(&reserved, old);

    regions_unmapped(call);
    if (was_writable || was_reserved)
        add(was_writable ? &writable : &reserved, call, was_writable ?: was_reserved);
}

void regions_protected(struct region_call call, int protection)
{
    if (!(protection & PROT_WRITE) || !rprof_load(&reserved.orders) || !is_counted(call.caller))
        return;

    struct search search = search_in(&reserved, call);

    for (struct block piece; cut_next(&search, &piece);) {
        call.start = piece.start;
        call.length = piece.end - piece.start;
        add(&writable, call, piece.source);
    }
}
