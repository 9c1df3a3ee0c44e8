#include "publish/cells.h"

#include "publish/files.h"
#include "publish/overflow.h"

enum {
    BUSY_OPS = 16,
    VERY_BUSY_OPS = 1024,
};

/* A writer's cells for one file. */
struct cell_list {
    rprof_ref file;
    rprof_ref *head; /* NULL if there is no room for the list */
};

static bool has_histogram(const struct outcome *outcome)
{
    return outcome_moved_data(outcome) || (outcome->op == RPROF_OP_SYNC && !outcome->error);
}

/* A new cell is published with its first call in it, which needs no seqlock. */
ALWAYS_INLINE struct rprof_cell *add_cell(struct writer *writer, unsigned type, uint32_t bytes,
                                          struct cell_list list, const struct outcome *outcome)
{
    struct rprof_cell *cell = writer_append(writer, type, RPROF_SEQLOCKED, bytes, NEED_SUMMARY);

    if (!cell)
        return NULL;
    cell->file = list.file;
    cell->op = outcome->op;
    cell->interface = outcome->interface;
    cell->error = outcome->error;
    cell->next = *list.head;
    cell->ops = 1;
    cell->time_ns = outcome->time_ns;
    if (type == RPROF_CELLS && outcome_moved_data(outcome)) {
        cell->footprint = outcome->has_offset ? RPROF_ONE_PASS : 0;
        footprint_add(writer, cell, outcome->offset, outcome->bytes);
        cell->bytes = outcome->bytes;
        cell->sequential = outcome->sequential;
        cell->unaligned = outcome->unaligned;
        writer_add_bytes(writer, outcome);
    }

    rprof_ref ref = writer_publish(writer, type);

    signal_fence();
    *list.head = ref;
    return cell;
}

static struct rprof_cell *search_list(rprof_ref head, const struct outcome *outcome)
{
    while (head && !(head & FILE_ENDS_LIST)) {
        struct rprof_cell *cell = segment_at(head);

        if (cell_is_of_sort(cell, outcome))
            return cell;
        head = cell->next;
    }
    return NULL;
}

static bool is_latest(const struct writer *writer, rprof_ref file)
{
    return file && file == writer->latest.file;
}

static struct cell_list list_for(struct writer *writer, const struct outcome *outcome)
{
    if (is_latest(writer, outcome->file))
        return (struct cell_list){outcome->file, writer->latest.cells};
    if (!outcome->file && outcome->op == RPROF_OP_WAIT)
        return (struct cell_list){0, &writer->wait_cells};

    rprof_ref file = file_of_kind(writer, outcome->file, outcome->kind);

    return (struct cell_list){file, file ? file_cells(writer, file) : NULL};
}

static void cell_add_call(struct writer *writer, struct rprof_cell *cell,
                          const struct outcome *outcome)
{
    if (has_histogram(outcome))
        writer_update_begin(writer, &cell->sequence, sizeof(*cell));
    else
        writer_update_begin(writer, &cell->sequence, RPROF_SHORT_CELL_BYTES);
    rprof_add(&cell->ops, 1);
    rprof_add(&cell->time_ns, outcome->time_ns);
    writer_update_end(&cell->sequence);
}

/* Returns the cell that has counted the call, or NULL if there is no room for one. */
static struct rprof_cell *count_in_cell(struct writer *writer, const struct outcome *outcome)
{
    struct rprof_cell **recent = &writer->recent_cells[cell_cache_slot(outcome->file, outcome->op)];
    /* The latest file's own list is in the processor's cache; an older file's cell is not. */
    struct rprof_cell *cell = is_latest(writer, outcome->file) ? NULL : *recent;

    if (!cell || !cell_is_for(cell, outcome)) {
        struct cell_list list = list_for(writer, outcome);

        if (!list.head)
            return NULL;
        if (!(cell = search_list(*list.head, outcome)))
            return *recent = has_histogram(outcome)
                                 ? add_cell(writer, RPROF_CELLS, sizeof(*cell), list, outcome)
                                 : add_cell(writer, RPROF_SHORT_CELLS, RPROF_SHORT_CELL_BYTES, list,
                                            outcome);
        *recent = cell;
    }
    if (outcome_moved_data(outcome))
        cell_add_transfer(writer, cell, outcome);
    else
        cell_add_call(writer, cell, outcome);
    return cell;
}

static COLD struct rprof_histogram *add_histogram(struct writer *writer, rprof_ref file,
                                                  const struct outcome *outcome, enum need need)
{
    struct rprof_histogram *histogram =
        writer_append(writer, RPROF_HISTOGRAMS, 0, sizeof(*histogram), need);

    if (histogram) {
        histogram->file = file;
        histogram->op = outcome->op;
        histogram->kind = outcome->kind;
        writer_publish(writer, RPROF_HISTOGRAMS);
    }
    return histogram;
}

/* A cell asks for a histogram each time its count doubles, with more priority once it is large. */
static void grant_histogram(struct writer *writer, struct rprof_cell *cell,
                            const struct outcome *outcome)
{
    if (cell->histogram || cell->ops < BUSY_OPS || cell->ops & (cell->ops - 1))
        return;

    enum need need = cell->ops < VERY_BUSY_OPS ? NEED_DETAIL : NEED_ROW;
    const struct rprof_histogram *own =
        segment_has_room(need) ? add_histogram(writer, cell->file, outcome, need) : NULL;

    if (own)
        rprof_store(&cell->histogram, segment_ref(own));
}

static struct rprof_histogram *histogram_for(struct writer *writer, const struct rprof_cell *cell,
                                             const struct outcome *outcome)
{
    if (cell && cell->histogram)
        return segment_at(cell->histogram);

    unsigned column = outcome->op == RPROF_OP_SYNC ? 0 : outcome->op;
    struct rprof_histogram **shared = &writer->histograms[outcome->kind][column];

    if (!*shared)
        *shared = add_histogram(writer, 0, outcome, NEED_SUMMARY);
    return *shared;
}

void cells_count_slowly(struct writer *writer, const struct outcome *outcome)
{
    struct rprof_cell *cell = writer ? count_in_cell(writer, outcome) : NULL;

    if (!cell)
        overflow_count(outcome);

    if (!writer || !has_histogram(outcome))
        return;

    struct rprof_histogram *histogram = histogram_for(writer, cell, outcome);

    if (histogram)
        histogram_add(histogram, outcome);
    if (cell)
        grant_histogram(writer, cell, outcome);
}
