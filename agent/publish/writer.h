/*
 * A writer is the right to append and update records without a lock. Each thread has one, and a
 * signal handler that interrupts it gets another. All of this is safe in a signal handler.
 */
#pragma once

#include "platform/compiler.h"
#include "publish/index.h"
#include "publish/segment.h"
#include "rprof/io.h"
#include "rprof/seqlock.h"

/* The parts of the agent that keep state of their own with each writer. */
enum writer_part {
    PART_LIFECYCLE,
    PART_IO,
    PART_ASYNC,
    PART_SIGNALS,
    PART_TICKER,
    PART_SAMPLING,
    PART_MAPPINGS,
    PART_UNWIND,
    PART_PYTHON,
    PART_GPU,
    PART_COUNTERS,
    PART_MEMORY,
    WRITER_PARTS
};

enum {
    WRITER_RECENT_CELLS = 64,
    WRITER_UNINDEXED_FILES = 16,
    WRITER_AHEAD_BYTES = 64, /* what the next append writes is fetched during the next call */
};

/* Calls come in runs on one file, and new files come in runs too: see files.c. */
struct latest_files {
    rprof_ref file;   /* or 0 */
    rprof_ref *cells; /* the head of its list */
    uint32_t new_in_a_row;
    uint32_t unindexed_count;
    struct index_entry unindexed[WRITER_UNINDEXED_FILES];
};

struct writer {
    uintptr_t held_by; /* the stack frame that is using this writer; 0 if none is */
    struct rprof_writer *slot;
    uint32_t *updating; /* the record whose last committed value is in the undo entry */
    void *parts[WRITER_PARTS];
    uint64_t read_bytes; /* on files and block devices, for the timeline */
    uint64_t write_bytes;
    struct rprof_cell *recent_cells[WRITER_RECENT_CELLS];
    struct rprof_histogram *histograms[RPROF_KINDS][3];
    struct index files;
    struct latest_files latest;
    struct index objects;
    rprof_ref wait_cells; /* the list of those that are on no file */
    rprof_ref open_chunks[RPROF_TYPE_LIMIT];
    struct writer *nested;
    struct writer *next; /* in the list of all */
    uint32_t in_use;
    bool changing_descriptors; /* see thread/descriptor_loan.h */
};

/* Takes over the writer of a thread that has ended, or makes one. NULL if there is no room. */
struct writer *writer_claim(uint32_t tid, uint64_t now_ns);
void writer_release(struct writer *writer, uint64_t now_ns);
void writer_slot_vacate(struct rprof_writer *slot, uint64_t now_ns);

/* Every writer of this image, through `next`. */
struct writer *writer_first(void);
/* Forgets them all, as a forked child must. */
void writer_forget_all(void);

struct writer *writer_enter_nested(struct writer *writer, uintptr_t frame);

/*
 * Holds the thread's writer, or a nested one if that is held, until writer_leave(). Never hold one
 * across a call into the program or its libraries. NULL if there is no room for a nested one.
 */
ALWAYS_INLINE struct writer *writer_enter(struct writer *writer)
{
    uintptr_t frame = (uintptr_t)__builtin_dwarf_cfa();

    if (unlikely(writer->held_by))
        return writer_enter_nested(writer, frame);
    writer->held_by = frame;
    signal_fence();
    return writer;
}

ALWAYS_INLINE void writer_leave(struct writer *writer)
{
    signal_fence();
    writer->held_by = 0;
}

/* The rest needs a writer that is held. */

struct rprof_chunk *writer_open_chunk(struct writer *writer, unsigned type, unsigned flags,
                                      uint32_t stride, uint32_t count, enum need need);

/* The chunk in which the next `count` records of a type go, or NULL. */
ALWAYS_INLINE struct rprof_chunk *writer_chunk(struct writer *writer, unsigned type, unsigned flags,
                                               uint32_t stride, uint32_t count, enum need need)
{
    rprof_ref open = writer->open_chunks[type];
    struct rprof_chunk *chunk = segment_at(open);

    if (likely(open && chunk->stride == stride &&
               chunk->first + ((uint64_t)chunk->count + count) * stride <= chunk->bytes))
        return chunk;
    return writer_open_chunk(writer, type, flags, stride, count, need);
}

/* The next record of a type, zeroed, or NULL. Readers see it after writer_publish(). */
ALWAYS_INLINE void *writer_append(struct writer *writer, unsigned type, unsigned flags,
                                  uint32_t stride, enum need need)
{
    struct rprof_chunk *chunk = writer_chunk(writer, type, flags, stride, 1, need);

    /* An earlier append may have been left unpublished. */
    return chunk ? __builtin_memset(chunk_record(chunk, chunk->count), 0, stride) : NULL;
}

/* Returns the first of them. */
ALWAYS_INLINE rprof_ref writer_publish_many(struct writer *writer, unsigned type, uint32_t count)
{
    rprof_ref open = writer->open_chunks[type];
    struct rprof_chunk *chunk = segment_at(open);
    rprof_ref first = open + chunk->first + chunk->count * chunk->stride;

    rprof_release(&chunk->count, chunk->count + count);
    __builtin_prefetch((char *)chunk_record(chunk, chunk->count) + WRITER_AHEAD_BYTES, 1);
    return first;
}

ALWAYS_INLINE rprof_ref writer_publish(struct writer *writer, unsigned type)
{
    return writer_publish_many(writer, type, 1);
}

/* Publishes `length` bytes and a NUL. 0 if there is no room. */
rprof_ref writer_text(struct writer *writer, const char *bytes, size_t length, enum need need);

/* Brackets a change to a record that this writer appended with RPROF_SEQLOCKED and this stride. */
ALWAYS_INLINE void writer_update_begin(struct writer *writer, uint32_t *sequence, size_t bytes)
{
    writer->updating = sequence;
    rprof_update_begin(sequence, bytes, writer->slot->undo);
}

ALWAYS_INLINE void writer_update_end(uint32_t *sequence)
{
    rprof_update_end(sequence);
}

void *writer_make_part(struct writer *writer, enum writer_part part, size_t bytes);

/* A part's private state, zeroed at first, or NULL. It passes to the next thread with the writer.
 */
ALWAYS_INLINE void *writer_part(struct writer *writer, enum writer_part part, size_t bytes)
{
    return likely(writer->parts[part]) ? writer->parts[part]
                                       : writer_make_part(writer, part, bytes);
}
