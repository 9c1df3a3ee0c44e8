/* A writer appends to one open chunk of each type. Each is twice as large as the one before. */
#include <string.h>

#include "publish/writer.h"

enum {
    FIRST_CHUNK_BYTES = 192,
    LARGEST_CHUNK_BYTES = 32 * 1024,
    LARGE_RECORD_BYTES = 1024, /* such a record has a chunk to itself */
    AHEAD_BYTES = 64,          /* what the next append writes is fetched during the next call */
};

static struct rprof_chunk **open_chunk(struct writer *writer, unsigned type)
{
    unsigned start = type % 16 + type / 16 * 5;

    for (unsigned probe = 0; probe < WRITER_OPEN_CHUNKS; probe++) {
        struct rprof_chunk **chunk = &writer->open_chunks[(start + probe) % WRITER_OPEN_CHUNKS];

        if (!*chunk || (*chunk)->type == type)
            return chunk;
    }
    return &writer->open_chunks[start % WRITER_OPEN_CHUNKS];
}

static bool fits(const struct rprof_chunk *chunk, unsigned type, uint32_t stride, uint32_t count)
{
    return chunk && chunk->type == type && chunk->stride == stride &&
           chunk->first + ((uint64_t)chunk->count + count) * stride <= chunk->bytes;
}

static uint32_t next_capacity(const struct rprof_chunk *full, uint32_t stride)
{
    /* Many writers' half-empty chunks must not be what fills a segment. */
    uint32_t fair = rprof_load(&segment.limit_bytes) / 512;
    uint32_t bytes = full ? full->bytes * 2 : FIRST_CHUNK_BYTES;

    if (bytes > LARGEST_CHUNK_BYTES)
        bytes = LARGEST_CHUNK_BYTES;
    if (bytes > fair)
        bytes = fair;
    return stride >= LARGE_RECORD_BYTES ? 1 : bytes / stride;
}

/* The chunk in which the next `count` records go. */
static struct rprof_chunk *chunk_for(struct writer *writer, unsigned type, unsigned flags,
                                     uint32_t stride, uint32_t count, enum need need)
{
    struct rprof_chunk **open = open_chunk(writer, type);

    if (likely(fits(*open, type, stride, count)))
        return *open;

    uint32_t capacity = next_capacity(*open, stride);
    struct rprof_chunk *chunk =
        segment_chunk(type, flags, stride, capacity > count ? capacity : count, need);

    if (chunk) {
        rprof_store(&chunk->writer, segment_ref(writer->slot));
        signal_fence();
        *open = chunk;
    }
    return chunk;
}

void *writer_append(struct writer *writer, unsigned type, unsigned flags, uint32_t stride,
                    enum need need)
{
    struct rprof_chunk *chunk = chunk_for(writer, type, flags, stride, 1, need);

    /* An earlier append may have been left unpublished. */
    return chunk ? memset(chunk_record(chunk, chunk->count), 0, stride) : NULL;
}

void writer_publish(struct writer *writer, unsigned type)
{
    struct rprof_chunk *chunk = *open_chunk(writer, type);

    if (!chunk)
        return;
    rprof_release(&chunk->count, chunk->count + 1);
    __builtin_prefetch((char *)chunk_record(chunk, chunk->count) + AHEAD_BYTES, 1);
}

rprof_ref writer_text(struct writer *writer, const char *bytes, size_t length, enum need need)
{
    struct rprof_chunk *chunk =
        length < RPROF_MAX_CAP ? chunk_for(writer, RPROF_TEXT, 0, 1, length + 1, need) : NULL;

    if (!chunk)
        return 0;

    char *text = chunk_record(chunk, chunk->count);

    memcpy(text, bytes, length);
    text[length] = '\0';
    rprof_release(&chunk->count, chunk->count + length + 1);
    __builtin_prefetch(text + length + AHEAD_BYTES, 1);
    return segment_ref(text);
}
