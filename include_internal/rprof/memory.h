/* The sampled heap: what each stack allocated, holds, held at the peak, and held over time. */
#pragma once

#include "rprof/segment.h"

enum {
    RPROF_HEAPS = RPROF_SAMPLING_TYPES + 7,
    RPROF_HOLDINGS,
    RPROF_HISTORIES,
};

enum {
    RPROF_MINOR_WITH_HEAP = 2,
    /* What an image allocates before it has come to this much is not sampled. */
    RPROF_HEAP_UNSAMPLED_BYTES = 512 * 1024,
    /* Between samples, on average. It is more in a heap of gigabytes. */
    RPROF_HEAP_INTERVAL_BYTES = 128 * 1024,
    RPROF_HISTORY_MARKS = 64,
    RPROF_MARKS_PER_DOUBLING = 16,
    RPROF_MARK_UNIT_NS = 1000 * 1000,
};

/* One image's heap, from its first sample. Counters. */
struct rprof_heap {
    rprof_ref image;      /* stored last; once it is not the latest, nothing is held any more */
    uint32_t peak_number; /* goes up with `peak_bytes` */
    uint64_t start_ns;    /* from which marks count */
    uint64_t live_bytes;  /* of all its holdings, inherited ones too */
    uint64_t peak_bytes;
    uint64_t peak_ns;
};

enum rprof_memory_source {
    RPROF_MEMORY_ALLOCATED = 1, /* by the malloc family or new */
    RPROF_MEMORY_MAPPED,        /* by mmap, anonymous and private; it may never be touched */
    RPROF_MEMORY_SHARED,        /* by mmap, anonymous and shared */
    RPROF_MEMORY_INHERITED,     /* any of those, by an ancestor, before the fork */
};

/* The blocks of one source from one stack. Counters, which any thread may change. */
struct rprof_holding {
    rprof_ref heap;
    rprof_ref stack; /* 0 if it found no room, and for what is inherited */
    uint32_t source;
    uint32_t peak_number; /* the heap's, when `peak_bytes` was saved */
    uint64_t samples;
    uint64_t allocated_bytes;
    uint64_t live_bytes;
    uint64_t peak_bytes;
    rprof_ref history; /* 0 if it held nothing at any mark up to `mark`, or RPROF_HISTORY_LOST */
    uint32_t mark;     /* the latest before `live_bytes` last changed */
};

enum {
    RPROF_HISTORY_LOST = 1, /* there was no room for it */
};

/* What a holding held at the last marks up to its own, by mark % RPROF_HISTORY_MARKS. Counters. */
struct rprof_history {
    uint32_t kibibytes[RPROF_HISTORY_MARKS];
};

/*
 * Before a holding changes, it saves what it has held until then, for the peak and for the marks
 * that have passed. So for a later peak or mark, what it holds now is what it held then.
 */
static inline uint64_t rprof_held_at_peak(const struct rprof_heap *heap,
                                          const struct rprof_holding *holding)
{
    return holding->peak_number >= heap->peak_number ? holding->peak_bytes : holding->live_bytes;
}

/* `history` is NULL if it has none. The mark is less than RPROF_HISTORY_MARKS before its own. */
static inline uint64_t rprof_held_at_mark(const struct rprof_holding *holding,
                                          const struct rprof_history *history, uint32_t mark)
{
    if (mark > holding->mark)
        return holding->live_bytes;
    return history ? (uint64_t)history->kibibytes[mark % RPROF_HISTORY_MARKS] * 1024 : 0;
}

/* Marks are instants that get further apart, so that the last 64 span 15/16 of any run. */
static inline uint64_t rprof_mark_ns(uint32_t mark)
{
    uint32_t doublings = mark / RPROF_MARKS_PER_DOUBLING, step = mark % RPROF_MARKS_PER_DOUBLING;

    return RPROF_MARK_UNIT_NS *
           (doublings ? (uint64_t)(RPROF_MARKS_PER_DOUBLING + step) << (doublings - 1) : step);
}

/* The last mark at or before a time since the heap's start. */
static inline uint32_t rprof_mark_before(uint64_t since_start_ns)
{
    uint64_t units = since_start_ns / RPROF_MARK_UNIT_NS;
    uint32_t mark = 0;

    for (; units >= 2 * RPROF_MARKS_PER_DOUBLING; units /= 2)
        mark += RPROF_MARKS_PER_DOUBLING;
    return mark + (uint32_t)units;
}

_Static_assert(sizeof(struct rprof_heap) == 40, "see docs/segment/memory.md");
_Static_assert(sizeof(struct rprof_holding) == 56, "see docs/segment/memory.md");
_Static_assert(sizeof(struct rprof_history) == 256, "see docs/segment/memory.md");
