#include "publish/footprints.h"

enum {
    /* A dataset has too many such files for a record each, and their size says enough. */
    SMALL_FILE_BYTES = 256 * 1024,
};

static bool is_worth_following(const struct rprof_cell *cell)
{
    uint64_t size = rprof_load(&((const struct rprof_file *)segment_at(cell->file))->size);

    return (cell->op == RPROF_OP_WRITE || !size || size > SMALL_FILE_BYTES) &&
           segment_has_room(NEED_DETAIL);
}

/* The cell's calls so far were one pass from the start of the file. */
static COLD struct rprof_footprint *footprint_begin(struct writer *writer, struct rprof_cell *cell)
{
    struct rprof_footprint *footprint =
        is_worth_following(cell)
            ? writer_append(writer, RPROF_FOOTPRINTS, 0, sizeof(*footprint), NEED_DETAIL)
            : NULL;

    if (!footprint) {
        rprof_store(&cell->footprint, 0);
        return NULL;
    }
    footprint->position = footprint->extents[0].end = cell->bytes;
    footprint->count = cell->bytes != 0;
    rprof_store(&cell->footprint, writer_publish(writer, RPROF_FOOTPRINTS));
    return footprint;
}

static bool touch(struct rprof_extent a, struct rprof_extent b)
{
    return a.start <= b.end && b.start <= a.end;
}

static void widen(struct rprof_extent *extent, struct rprof_extent more)
{
    if (more.start < extent->start)
        rprof_store(&extent->start, more.start);
    if (more.end > extent->end)
        rprof_store(&extent->end, more.end);
}

/* An extent grows before those that it swallows go, so a reader never sees too little. */
static void absorb_later(struct rprof_footprint *footprint, uint32_t place)
{
    struct rprof_extent *extents = footprint->extents;

    for (uint32_t i = footprint->count - 1; i > place; i--) {
        if (!footprint->scattered && !touch(extents[place], extents[i]))
            continue;
        widen(&extents[place], extents[i]);
        extents[i] = extents[footprint->count - 1];
        rprof_release(&footprint->count, footprint->count - 1);
    }
}

void footprint_add_slowly(struct writer *writer, struct rprof_cell *cell, uint64_t start,
                          uint64_t end)
{
    struct rprof_footprint *footprint = cell->footprint == RPROF_ONE_PASS
                                            ? footprint_begin(writer, cell)
                                            : segment_at(cell->footprint);
    struct rprof_extent call = {start, end};
    uint32_t place = 0;

    if (!footprint)
        return;
    footprint_step(footprint, start, end);
    while (!footprint->scattered && place < footprint->count &&
           !touch(footprint->extents[place], call))
        place++;
    if (place == RPROF_EXTENTS) {
        rprof_store(&footprint->scattered, 1);
        place = 0;
    }
    if (place == footprint->count) {
        footprint->extents[place] = call;
        rprof_release(&footprint->count, place + 1);
    } else {
        widen(&footprint->extents[place], call);
        absorb_later(footprint, place);
    }
    footprint->latest = (uint16_t)place;
}
