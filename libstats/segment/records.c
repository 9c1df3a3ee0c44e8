/* Looking records up in a snapshot. Every reference is checked against the chunk that it leads to.
 */
#include <string.h>

#include "segment/snapshot.h"

const struct rprof_header *snapshot_header(const struct snapshot *snapshot)
{
    return &snapshot->header;
}

uid_t snapshot_uid(const struct snapshot *snapshot)
{
    return snapshot->uid;
}

gid_t snapshot_gid(const struct snapshot *snapshot)
{
    return snapshot->gid;
}

uint64_t snapshot_time(const struct snapshot *snapshot)
{
    return snapshot->realtime_ns;
}

uint64_t snapshot_monotonic_time(const struct snapshot *snapshot)
{
    return snapshot->monotonic_ns;
}

uint64_t snapshot_instant(const struct snapshot *snapshot, uint64_t monotonic_ns)
{
    return snapshot->header.realtime_ns + (monotonic_ns - snapshot->header.monotonic_ns);
}

static void copy_record(const struct snapshot *snapshot, const struct checked_chunk *chunk,
                        rprof_ref ref, void *record, size_t bytes)
{
    size_t present = chunk->header.stride < bytes ? chunk->header.stride : bytes;

    memcpy(record, snapshot->bytes + ref, present);
    if (present < bytes)
        memset((char *)record + present, 0, bytes - present);
}

bool snapshot_next(const struct snapshot *snapshot, unsigned type, struct cursor *cursor,
                   void *record, size_t bytes)
{
    for (; cursor->chunk < snapshot->chunk_count; cursor->chunk++, cursor->index = 0) {
        const struct checked_chunk *chunk = &snapshot->chunks[cursor->chunk];

        if (chunk->header.type == type && cursor->index < chunk->listed) {
            cursor->ref = chunk->ref + chunk->header.first + cursor->index++ * chunk->header.stride;
            cursor->writer = chunk->header.writer;
            copy_record(snapshot, chunk, cursor->ref, record, bytes);
            return true;
        }
    }
    return false;
}

/* NULL unless one of the chunk's records starts at `ref`. */
static const struct checked_chunk *chunk_of(const struct snapshot *snapshot, unsigned type,
                                            rprof_ref ref)
{
    uint32_t low = 0, high = snapshot->chunk_count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (snapshot->chunks[middle].ref <= ref)
            low = middle + 1;
        else
            high = middle;
    }

    const struct checked_chunk *chunk = low ? &snapshot->chunks[low - 1] : NULL;

    if (!chunk || !chunk->header.count || chunk->header.type != type)
        return NULL;

    uint32_t offset = ref - chunk->ref - chunk->header.first;

    return offset % chunk->header.stride == 0 && offset / chunk->header.stride < chunk->header.count
               ? chunk
               : NULL;
}

bool snapshot_get(const struct snapshot *snapshot, unsigned type, rprof_ref ref, void *record,
                  size_t bytes)
{
    const struct checked_chunk *chunk = chunk_of(snapshot, type, ref);

    if (chunk)
        copy_record(snapshot, chunk, ref, record, bytes);
    else
        memset(record, 0, bytes);
    return chunk;
}

const char *snapshot_text(const struct snapshot *snapshot, rprof_ref ref)
{
    return chunk_of(snapshot, RPROF_TEXT, ref) ? snapshot->bytes + ref : "";
}

const void *snapshot_bytes(const struct snapshot *snapshot, rprof_ref ref, size_t bytes)
{
    return ref && ref <= snapshot->length && bytes <= snapshot->length - ref ? snapshot->bytes + ref
                                                                             : NULL;
}
