/*
 * The mapped segment: handing out chunks, and growing. Lock-free, and safe in a signal handler.
 * Records never move, so a pointer to one is good until the process forks or execs.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "platform/compiler.h"
#include "rprof/process.h"
#include "rprof/segment.h"

/* As room runs out, what matters least is refused first. */
enum need {
    NEED_DETAIL,    /* nice to have: the histogram of one file, a child's start */
    NEED_ROW,       /* a new file or stack */
    NEED_SUMMARY,   /* what stands in for the rows that were refused */
    NEED_ESSENTIAL, /* what keeps the totals exact */
};

enum {
    SEGMENT_FIRST_EXTENT_SHIFT = 16,
    SEGMENT_EXTENTS = 16,
};

/* The file is mapped in extents, each as large as all before it. */
struct segment {
    struct rprof_header *header;
    struct rprof_process *process;
    char *origins[SEGMENT_EXTENTS]; /* where offset 0 would be, were all mapped like this extent */
    uint32_t generation;            /* tells this segment from the ones before a fork */
    uint32_t committed_bytes;
    uint32_t limit_bytes; /* the cap, or less once the file system has said no */
    uint64_t ask_again_ns;
    uint64_t share_bytes; /* what all segments together may take of the file system */
    const char *directory;
    struct rprof_overflow *overflow;
};

extern INTERNAL struct segment segment;

/*
 * Maps the empty file `fd`, sized here to `cap_bytes`, with a header and a process record for the
 * caller to fill in before segment_publish(). Forgets any earlier segment, as a forked child must.
 * `directory` must outlive the segment. The caller closes `fd`. Returns 0 or a negative errno.
 */
int segment_create(int fd, uint32_t cap_bytes, const char *directory);
void segment_publish(void);

/* Maps the segment that an earlier image of this process left, and retires that image's writers. */
int segment_adopt(int fd, const char *directory);

/*
 * In a forked child, puts scratch memory where the parent's segment was, for the sake of an update
 * that the forking signal handler interrupted.
 */
void segment_leave_decoy(void);

ALWAYS_INLINE unsigned segment_extent(rprof_ref ref)
{
    return 31 - (unsigned)__builtin_clz((ref >> (SEGMENT_FIRST_EXTENT_SHIFT - 1)) | 1);
}

ALWAYS_INLINE void *segment_at(rprof_ref ref)
{
    return segment.origins[segment_extent(ref)] + ref;
}

rprof_ref segment_ref(const void *record);

bool segment_has_room(enum need need);

/* A chunk with room for `capacity` or more zeroed records, none of them published; or NULL. */
struct rprof_chunk *segment_chunk(unsigned type, unsigned flags, uint32_t stride, uint32_t capacity,
                                  enum need need);

/* `count` zeroed records that belong to the whole process, published at once; or NULL. */
void *segment_records(unsigned type, uint32_t stride, uint32_t count, enum need need);

/* The chunks in order, from NULL to NULL. */
struct rprof_chunk *segment_next_chunk(const struct rprof_chunk *chunk);

ALWAYS_INLINE void *chunk_record(const struct rprof_chunk *chunk, uint32_t index)
{
    return (char *)chunk + chunk->first + (size_t)index * chunk->stride;
}

/* The first record of a type, which an earlier image may have made; or NULL. */
void *segment_find(unsigned type);
