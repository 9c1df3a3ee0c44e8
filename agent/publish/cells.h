/* Counting a finished call. Safe in a signal handler. */
#pragma once

#include "publish/footprints.h"
#include "publish/writer.h"

struct outcome {
    rprof_ref file; /* 0 if it has no record */
    uint8_t op;
    uint8_t interface;
    uint16_t error; /* errno, or 0 */
    uint8_t kind;
    bool sequential;
    bool unaligned;
    bool has_offset;
    uint64_t bytes;
    uint64_t time_ns;
    uint64_t offset;
};

/* For every case. `writer` is held, or NULL if none could be had: the totals still count the call.
 */
void cells_count_slowly(struct writer *writer, const struct outcome *outcome);

ALWAYS_INLINE unsigned cell_cache_slot(rprof_ref file, unsigned op)
{
    return (file / 8 + op * 32 + op / 2) % WRITER_RECENT_CELLS;
}

ALWAYS_INLINE bool cell_is_of_sort(const struct rprof_cell *cell, const struct outcome *outcome)
{
    return cell->op == outcome->op && cell->interface == outcome->interface &&
           cell->error == outcome->error;
}

ALWAYS_INLINE bool cell_is_for(const struct rprof_cell *cell, const struct outcome *outcome)
{
    return cell->file == outcome->file && cell_is_of_sort(cell, outcome);
}

ALWAYS_INLINE bool outcome_moved_data(const struct outcome *outcome)
{
    return (outcome->op == RPROF_OP_READ || outcome->op == RPROF_OP_WRITE) && !outcome->error;
}

ALWAYS_INLINE void writer_add_bytes(struct writer *writer, const struct outcome *outcome)
{
    if (outcome->kind == RPROF_KIND_FILE || outcome->kind == RPROF_KIND_BLOCK)
        rprof_add(outcome->op == RPROF_OP_READ ? &writer->read_bytes : &writer->write_bytes,
                  outcome->bytes);
}

ALWAYS_INLINE void cell_add_transfer(struct writer *writer, struct rprof_cell *cell,
                                     const struct outcome *outcome)
{
    if (outcome->has_offset)
        footprint_add(writer, cell, outcome->offset, outcome->bytes);
    else
        rprof_store(&cell->footprint, 0);
    writer_update_begin(writer, &cell->sequence, sizeof(*cell));
    /* No reader keeps these while the sequence is odd, and plain additions are shorter. */
    cell->ops++;
    cell->time_ns += outcome->time_ns;
    cell->bytes += outcome->bytes;
    cell->sequential += outcome->sequential;
    cell->unaligned += outcome->unaligned;
    writer_update_end(&cell->sequence);
    writer_add_bytes(writer, outcome);
}

ALWAYS_INLINE void histogram_add(struct rprof_histogram *histogram, const struct outcome *outcome)
{
    rprof_add(&histogram->size[rprof_bucket(outcome->bytes, RPROF_SIZE_BUCKETS)], 1);
    rprof_add(&histogram->latency[rprof_bucket(outcome->time_ns, RPROF_LATENCY_BUCKETS)], 1);
}

/* The same, with a read or write of a busy file done in line. */
ALWAYS_INLINE void cells_count(struct writer *writer, struct outcome outcome)
{
    if (likely(writer && outcome_moved_data(&outcome))) {
        struct rprof_cell *cell = writer->recent_cells[cell_cache_slot(outcome.file, outcome.op)];

        if (likely(cell && cell_is_for(cell, &outcome) && cell->histogram)) {
            cell_add_transfer(writer, cell, &outcome);
            histogram_add(segment_at(cell->histogram), &outcome);
            return;
        }
    }
    /* Only the copy's address escapes, so the fast path keeps its fields in registers. */
    struct outcome copy = outcome;

    cells_count_slowly(writer, &copy);
}
