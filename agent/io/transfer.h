/* Counting reads and writes. Safe in a signal handler. */
#pragma once

#include <sys/types.h>

#include "io/claim.h"
#include "io/timing.h"

/* As an offset: the call uses and moves the descriptor's position. */
#define AT_POSITION (-1)
/* As a length: whatever the call moved, because what it asked for lies in the program's memory. */
#define AS_MOVED 0

/* Ends and counts a call from io_call_begin_on(). Returns `result`. */
ssize_t transfer_finish(struct io_call *call, ssize_t result, size_t length, int64_t offset);

/* Counts one that has ended. A negative `result` is a failure with the present errno. */
void transfer_count(const struct io_call *call, ssize_t result, size_t length, int64_t offset);

/* The rest of transfer_finish(), once the timing has stopped. */
ssize_t transfer_conclude(struct io_call *call, ssize_t result, size_t length, int64_t offset);

/* Each thread follows its own positioned calls, so that threads share no cache line. */
ALWAYS_INLINE bool continues_stream(struct io_part *part, const struct descriptor *entry,
                                    uint64_t offset, uint64_t bytes)
{
    const uint64_t offset_mask = (1ULL << 48) - 1;
    uint64_t *stream = &part->streams[(unsigned)entry->fd % IO_STREAMS];
    uint64_t serial = (uint64_t)entry->serial << 48;
    uint64_t last_end = (*stream & ~offset_mask) == serial ? *stream & offset_mask : 0;

    *stream = serial | ((offset + bytes) & offset_mask);
    return (offset & offset_mask) == last_end;
}

/* See io_note_pattern(). */
ALWAYS_INLINE void transfer_pattern(struct writer *writer, struct descriptor *entry, int64_t offset,
                                    uint64_t length, struct outcome *outcome)
{
    uint64_t start = (uint64_t)offset;

    if (!kind_is_storage(entry->kind))
        return;
    if (offset == AT_POSITION) {
        struct cursor *cursor = rprof_load(&entry->cursor);

        start = rprof_load(&cursor->position);
        if (unlikely(start == OFFSET_UNKNOWN))
            return;
        outcome->sequential = start == rprof_load(&cursor->end);
        rprof_store(&cursor->position, start + outcome->bytes);
        rprof_store(&cursor->end, start + outcome->bytes);
    } else {
        struct io_part *part = io_part(writer);

        outcome->sequential = likely(part) && continues_stream(part, entry, start, outcome->bytes);
    }
    outcome->unaligned = outcome->bytes && (start | length) % RPROF_ALIGNMENT;
}

/* transfer_finish(), with a whole, successful call done in line. */
ALWAYS_INLINE ssize_t transfer_finish_quickly(struct io_call *call, enum rprof_op op,
                                              ssize_t result, size_t length, int64_t offset)
{
    if (unlikely(!timing_stop(call)))
        return result;
    if (unlikely(result != (ssize_t)length || result < 0 || call->outer.call || !call->descriptor ||
                 rprof_load(&code_is_claimed)))
        return transfer_conclude(call, result, length, offset);

    struct writer *writer = agent_writer();
    struct outcome outcome = {
        .file = call->file,
        .op = (uint8_t)op,
        .interface = RPROF_VIA_POSIX,
        .kind = call->kind,
        .bytes = length,
        .time_ns = call->time_ns,
    };

    transfer_pattern(writer, call->descriptor, offset, length, &outcome);
    cells_count(writer, outcome);
    io_leave(writer);
    timing_report_wait(call);
    return result;
}
