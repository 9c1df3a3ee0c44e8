/*
 * A chunk is claimed by swapping its size into the zero word at the segment's end. Whoever finds
 * that word taken moves the end on for the winner, who may have been stopped or killed.
 */
#include "publish/extents.h"
#include "publish/room.h"
#include "rprof/seqlock.h"

union claim {
    struct rprof_chunk chunk;
    uint64_t word;
};

/* Returns NULL if another thread was faster. */
static struct rprof_chunk *claim_at(uint64_t end, union claim claim)
{
    struct rprof_chunk *chunk = segment_at(end);
    union claim found = {.word = 0};
    bool won = __atomic_compare_exchange_n((rprof_word *)chunk, &found.word, claim.word, false,
                                           __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    uint64_t next = end + (won ? claim : found).chunk.bytes;

    __atomic_compare_exchange_n(&segment.header->used_bytes, &end, next, false, __ATOMIC_RELEASE,
                                __ATOMIC_RELAXED);
    return won ? chunk : NULL;
}

/* Where a chunk would start: it may not straddle two extents. */
static uint64_t place_for(uint64_t end, uint64_t bytes)
{
    while (end < RPROF_MAX_CAP && end + bytes > extent_end(segment_extent(end)))
        end = extent_end(segment_extent(end));
    return end;
}

struct rprof_chunk *segment_chunk(unsigned type, unsigned flags, uint32_t stride, uint32_t capacity,
                                  enum need need)
{
    /* Records of whole cache lines start on one. */
    unsigned first =
        stride % RPROF_CHUNK_ALIGNMENT ? sizeof(struct rprof_chunk) : RPROF_CHUNK_ALIGNMENT;
    uint64_t bytes = (first + (uint64_t)stride * capacity + RPROF_CHUNK_ALIGNMENT - 1) &
                     -(uint64_t)RPROF_CHUNK_ALIGNMENT;
    struct rprof_chunk *chunk = NULL;

    while (!chunk && segment.header) {
        uint64_t end = rprof_acquire(&segment.header->used_bytes);
        uint64_t start = place_for(end, bytes);

        if (!room_reach(start + bytes, need))
            return NULL;
        if (start == end) {
            chunk = claim_at(end, (union claim){.chunk = {bytes, type, flags, first}});
        } else {
            uint32_t rest = extent_end(segment_extent(end)) - end;

            claim_at(end, (union claim){.chunk = {rest, RPROF_PADDING}});
        }
    }
    if (chunk)
        rprof_store(&chunk->stride, stride);
    return chunk;
}

void *segment_records(unsigned type, uint32_t stride, uint32_t count, enum need need)
{
    struct rprof_chunk *chunk = segment_chunk(type, 0, stride, count, need);

    if (!chunk)
        return NULL;
    rprof_release(&chunk->count, count);
    return chunk_record(chunk, 0);
}

struct rprof_chunk *segment_next_chunk(const struct rprof_chunk *chunk)
{
    uint64_t at = chunk ? segment_ref(chunk) + chunk->bytes : segment.header->header_bytes;

    return at < rprof_acquire(&segment.header->used_bytes) ? segment_at(at) : NULL;
}

void *segment_find(unsigned type)
{
    for (struct rprof_chunk *chunk = NULL; (chunk = segment_next_chunk(chunk));) {
        if (chunk->type == type && rprof_acquire(&chunk->count))
            return chunk_record(chunk, 0);
    }
    return NULL;
}
