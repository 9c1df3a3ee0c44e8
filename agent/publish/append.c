/* A writer appends to one open chunk of each type. Each is twice as large as the one before. */
#include <string.h>

#include "publish/writer.h"

enum {
    FIRST_CHUNK_BYTES = 192,
    LARGEST_CHUNK_BYTES = 32 * 1024,
    LARGE_RECORD_BYTES = 1024, /* such a record has a chunk to itself */
};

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

struct rprof_chunk *writer_open_chunk(struct writer *writer, unsigned type, unsigned flags,
                                      uint32_t stride, uint32_t count, enum need need)
{
    rprof_ref *open = &writer->open_chunks[type];
    uint32_t capacity = next_capacity(*open ? segment_at(*open) : NULL, stride);
    struct rprof_chunk *chunk =
        segment_chunk(type, flags, stride, capacity > count ? capacity : count, need);

    if (chunk) {
        rprof_store(&chunk->writer, segment_ref(writer->slot));
        signal_fence();
        *open = segment_ref(chunk);
    }
    return chunk;
}

rprof_ref writer_text(struct writer *writer, const char *bytes, size_t length, enum need need)
{
    struct rprof_chunk *chunk =
        length < RPROF_MAX_CAP ? writer_chunk(writer, RPROF_TEXT, 0, 1, length + 1, need) : NULL;

    if (!chunk)
        return 0;

    char *text = chunk_record(chunk, chunk->count);

    memcpy(text, bytes, length);
    text[length] = '\0';
    return writer_publish_many(writer, RPROF_TEXT, length + 1);
}
