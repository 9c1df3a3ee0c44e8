#include "io/lane.h"

static void prepare(const struct io_call *call)
{
    struct writer *writer = this_thread.writer;
    struct descriptor *entry = call->descriptor;

    if (this_io.call || !writer || writer->held_by || !entry || !entry->inode ||
        entry->kind != RPROF_KIND_FILE || entry->cursor->position == OFFSET_UNKNOWN)
        return;

    struct outcome wanted = {.file = call->file, .op = call->op, .interface = RPROF_VIA_POSIX};
    struct rprof_cell *cell = writer->recent_cells[cell_cache_slot(call->file, call->op)];

    if (!cell || !cell->histogram || !cell_is_for(cell, &wanted))
        return;
    writer_enter(writer);

    struct io_part *part = io_part(writer);
    uint64_t stamp = descriptor_stamp(entry);

    if (part && descriptor_known(entry->fd) && entry->file == call->file) {
        struct lane *lane = lane_of(call->op, entry->fd);

        lane->key = 0;
        signal_fence();
        *lane = (struct lane){
            .stamp = stamp,
            .file = call->file,
            .slot = writer->slot,
            .writer = writer,
            .cell = cell,
            .histogram = segment_at(cell->histogram),
            .stream = stream_of(part, entry),
        };
        signal_fence();
        lane->key = lane_key(call->op, entry->fd);
    }
    writer_leave(writer);
}

ssize_t lane_prepare(struct io_call *call, ssize_t result, size_t length, int64_t offset)
{
    if (timing_stop(call)) {
        transfer_conclude(call, result, length, offset);
        prepare(call);
    }
    return result;
}

ssize_t lane_leave(const struct lane *lane, ssize_t result, size_t length, int64_t offset)
{
    /* If a signal handler has forked, the lane is the parent's. */
    if (!agent_active() || lane->writer != this_thread.writer)
        return result;

    struct io_call call = {
        .generation = descriptor_generation,
        .file = lane->file,
        .op = lane->cell->op,
        .kind = RPROF_KIND_FILE,
        .descriptor = descriptor_known((int)lane->key / 4),
        .start_ns = lane->start_ns,
    };

    return transfer_finish(&call, result, length, offset);
}
