/*
 * The fast lane for reads and writes of a busy file. Safe in a signal handler.
 *
 * After a system call the processor's front end is cold, and the cost of a wrapper is mostly the
 * length of its code. So the general way leaves behind all that it looked up, in one cache line,
 * and the next call on that descriptor only checks that it still holds.
 */
#pragma once

#include "io/claim.h"
#include "io/transfer.h"

/* Never 0, which marks an empty lane. */
ALWAYS_INLINE uint32_t lane_key(enum rprof_op op, int fd)
{
    return (uint32_t)fd * 4 + op;
}

ALWAYS_INLINE struct lane *lane_of(enum rprof_op op, int fd)
{
    return &this_io.lanes[((unsigned)fd + op * IO_LANES / 2) % IO_LANES];
}

/* transfer_finish() for a call that could not take the lane, so that the next one may. */
ssize_t lane_prepare(struct io_call *call, ssize_t result, size_t length, int64_t offset);

/* Ends a call that began in the lane, in the general way. */
ssize_t lane_leave(const struct lane *lane, ssize_t result, size_t length, int64_t offset);

/* If NULL, nothing has happened, and the call must take the general way. */
ALWAYS_INLINE struct lane *lane_begin(enum rprof_op op, int fd)
{
    /* Deeper than any io_call of a later wrapper here, and not as deep as a signal handler. */
    const uintptr_t marker = (uintptr_t)__builtin_dwarf_cfa() - 512;
    struct lane *lane = lane_of(op, fd);
    const struct descriptor *entry = descriptor_entry(fd);

    if (unlikely(lane->key != lane_key(op, fd) || !agent_attached() || !entry || this_io.call ||
                 rprof_load(&code_is_claimed)))
        return NULL;
    /* From here on a signal handler leaves the lanes alone, but one may have come just now. */
    this_io.call = marker;
    signal_fence();

    uint64_t now_ns = clock_now();

    if (unlikely(lane->key != lane_key(op, fd) || lane->stamp != descriptor_stamp(entry) ||
                 lane->writer != this_thread.writer || now_ns >= this_io.verify_due_ns)) {
        this_io.call = 0;
        return NULL;
    }
    timing_publish(lane->slot, op, RPROF_VIA_POSIX, lane->file, CALLER, now_ns);
    lane->start_ns = waits_call_begins(RPROF_KIND_FILE, now_ns);
    return lane;
}

ALWAYS_INLINE ssize_t lane_finish(struct lane *lane, enum rprof_op op, ssize_t result,
                                  size_t length, int64_t offset, bool positioned)
{
    uint64_t now_ns = clock_now();
    struct writer *writer = lane->writer;

    if (unlikely(result <= 0 || !agent_attached() || writer != this_thread.writer ||
                 writer->held_by))
        return lane_leave(lane, result, length, offset);

    struct outcome outcome = {.op = op, .kind = RPROF_KIND_FILE, .bytes = (uint64_t)result};
    uint64_t start = (uint64_t)offset;
    rprof_ref file = lane->file;

    writer_enter(writer);
    rprof_store(&lane->slot->call_start_ns, 0);
    if (positioned) {
        outcome.sequential = *lane->stream == stream_word(lane->stamp >> 32, start);
        *lane->stream = stream_word(lane->stamp >> 32, start + outcome.bytes);
    } else {
        start = cursor_advance(rprof_load(&descriptor_entry((int)lane->key / 4)->cursor), &outcome);
    }
    outcome.unaligned = (start | length) % RPROF_ALIGNMENT;
    outcome.time_ns = clock_between(lane->start_ns, now_ns);
    cell_add_transfer(writer, lane->cell, &outcome);
    histogram_add(lane->histogram, &outcome);
    writer_leave(writer);
    this_io.call = 0;
    waits_call_ended(op, file, outcome.time_ns, now_ns);
    return result;
}
