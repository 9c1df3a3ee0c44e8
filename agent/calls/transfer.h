/* Counting reads and writes. Safe in a signal handler. */
#pragma once

#include <sys/types.h>

#include "calls/timing.h"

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

/* An offset, with the descriptor's serial above it. */
ALWAYS_INLINE uint64_t stream_word(uint64_t serial, uint64_t offset)
{
    return offset + (serial << 48);
}

/* Each thread follows its own positioned calls, so that threads share no cache line. */
uint64_t *stream_of(struct io_part *part, const struct descriptor *entry);

/* Returns where the transfer began. */
ALWAYS_INLINE uint64_t cursor_advance(struct cursor *cursor, struct outcome *outcome)
{
    uint64_t start = rprof_load(&cursor->position);

    outcome->sequential = start == rprof_load(&cursor->end);
    rprof_store(&cursor->position, start + outcome->bytes);
    rprof_store(&cursor->end, start + outcome->bytes);
    return start;
}
