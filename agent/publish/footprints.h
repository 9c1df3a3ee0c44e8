/* Which parts of a file a cell's calls have touched. Safe in a signal handler. The writer is held.
 */
#pragma once

#include "publish/writer.h"

void footprint_add_slowly(struct writer *writer, struct rprof_cell *cell, uint64_t start,
                          uint64_t end);

ALWAYS_INLINE void footprint_step(struct rprof_footprint *footprint, uint64_t start, uint64_t end)
{
    rprof_add(&footprint->skips, start > footprint->position);
    rprof_store(&footprint->position, end);
}

/* Before the cell counts the call's bytes. */
ALWAYS_INLINE void footprint_add(struct writer *writer, struct rprof_cell *cell, uint64_t start,
                                 uint64_t bytes)
{
    if (cell->footprint > RPROF_ONE_PASS) {
        struct rprof_footprint *footprint = segment_at(cell->footprint);
        const struct rprof_extent *latest = &footprint->extents[footprint->latest];

        if (start >= latest->start && start + bytes <= latest->end) {
            footprint_step(footprint, start, start + bytes);
            return;
        }
    } else if (!cell->footprint || start == cell->bytes) {
        return;
    }
    if (bytes)
        footprint_add_slowly(writer, cell, start, start + bytes);
}
