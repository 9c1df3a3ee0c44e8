/*
 * The fast lane for reads and writes of a busy file. Safe in a signal handler.
 *
 * After a system call the processor's front end is cold, and the cost of a wrapper is mostly the
 * length of its code. So the general way leaves behind all that it looked up, with a lease on the
 * clock that ends when its next chore is due, and later calls only check that this still holds.
 */
#pragma once

#include <string.h>

#include "calls/transfer.h"
#include "returning.h"

enum {
    /* Other calls end in the general way. The shortest is where the buckets become logarithmic. */
    LANE_LONGEST_CYCLES = 1 << 20,
};

/* Enough to end the call, should a signal handler have taken the lane away. */
struct lane_call {
    int fd;
    size_t length;
    int64_t offset;
    struct lane_source source;
    uint64_t start_cycles;
    uint64_t start_ns;
};

ALWAYS_INLINE struct lane *lane_of(struct lane *lanes, enum rprof_op op, int fd)
{
    return &lanes[(unsigned)fd % (IO_LANES / 2) + (op == RPROF_OP_WRITE ? IO_LANES / 2 : 0)];
}

/* transfer_finish() for a call that could not take the lane, so that the next one may. */
ssize_t lane_prepare(struct io_call *call, ssize_t result, size_t length, int64_t offset);

/* Ends a call that began in the lane, in the general way. */
ssize_t lane_leave(const struct lane_call *call, uint64_t stamp, enum rprof_op op, ssize_t result);

/* For this_io.call: deeper than any io_call of a later wrapper here, less so than a handler. */
ALWAYS_INLINE uintptr_t lane_marker(void)
{
    return (uintptr_t)__builtin_dwarf_cfa() - 512;
}

/* If NULL, nothing has happened, and the call must take the general way. */
ALWAYS_INLINE struct lane *lane_begin(struct lane_call *call, enum rprof_op op, int fd,
                                      size_t length, int64_t offset)
{
    struct lane *lanes = this_io.lanes;

    if (unlikely(!lanes || this_io.call || !agent_attached()))
        return NULL;

    struct lane *lane = opaque(lane_of(lanes, op, fd));
    uint64_t cycles, now_ns;

    /* From here on a signal handler leaves the lanes alone. */
    this_io.call = lane_marker();
    signal_fence();
    if (unlikely(lane->fd != fd) || unlikely(!clock_lease_read(&lane->lease, &cycles, &now_ns)) ||
        unlikely(lane->stamp != descriptor_stamp(lane->entry))) {
        this_io.call = 0;
        return NULL;
    }
    *call = (struct lane_call){fd, length, offset, lane->source, cycles, now_ns};
    timing_publish(lane->slot, op, RPROF_VIA_POSIX, lane->source.file, CALLER, now_ns);
    return lane;
}

/* A histogram's counters stand alone, so no order is needed between these. */
ALWAYS_INLINE void lane_add_to_histogram(struct lane *lane, const struct outcome *outcome)
{
    if (unlikely(outcome->bytes != lane->bytes)) {
        lane->size_counter =
            &lane->histogram->size[rprof_bucket(outcome->bytes, RPROF_SIZE_BUCKETS)];
        lane->bytes = outcome->bytes;
    }
    ++*lane->size_counter;
    lane->histogram->latency[rprof_bucket(outcome->time_ns, RPROF_LATENCY_BUCKETS)]++;
}

ALWAYS_INLINE ssize_t lane_finish(struct lane *lane, const struct lane_call *call, enum rprof_op op,
                                  bool positioned, ssize_t result)
{
    uint64_t cycles = cpu_cycles() - call->start_cycles;
    struct writer *writer = lane->writer;
    struct outcome outcome = {
        .op = op,
        .kind = RPROF_KIND_FILE,
        .bytes = (uint64_t)result,
        .time_ns = clock_lease_span(&lane->lease, cycles),
    };
    uint64_t start = (uint64_t)call->offset;

    /* A signal handler that forked or jumped has taken the marker away. */
    if (unlikely(result <= 0) || !agent_attached() || unlikely(cycles >= LANE_LONGEST_CYCLES) ||
        unlikely(this_io.call != lane_marker()) || unlikely(writer->held_by) ||
        unlikely(lane->stamp != descriptor_stamp(lane->entry)))
        return lane_leave(call, lane->stamp, op, result);

    writer_enter(writer);
    rprof_store(&lane->slot->call_start_ns, 0);
    if (positioned) {
        outcome.sequential = *lane->stream == lane->stream_origin + start;
        *lane->stream = lane->stream_origin + start + outcome.bytes;
    } else {
        start = cursor_advance(rprof_load(&lane->entry->cursor), &outcome);
    }
    outcome.unaligned = (start | call->length) % RPROF_ALIGNMENT;
    outcome.has_offset = true;
    outcome.offset = start;
    cell_add_transfer(writer, lane->cell, &outcome);
    lane_add_to_histogram(lane, &outcome);
    writer_leave(writer);
    this_io.call = 0;
    waits_call_ended(op, call->source.file, outcome.time_ns, call->start_ns + outcome.time_ns);
    return likely(lane->returns_by_jump) ? return_by_jump(result) : result;
}
