/*
 * A segment is copied in two passes. The first copies every record; the second adds those that were
 * published meanwhile, and the text, so that every reference made in the first leads somewhere.
 */
#include "segment/snapshot.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/clocks.h"
#include "base/failure.h"
#include "rprof/seqlock.h"

enum {
    /* No honest writer changes a record so often while it is being copied. */
    MOST_RETRIES = 20 * 1000 * 1000,
    CALL_RETRIES = 4,
    SPARE_BYTES = 4096,
    /* Only a GPU kernel's mangled name is ever longer, and no report shows so much of it. */
    LONGEST_TEXT = 8 << 10,
};

struct copier {
    struct snapshot *snapshot;
    const char *path;
    unsigned only_type; /* 0 for all */
    rprof_ref *start;   /* with one type: the chunks before it are of others */
    size_t capacity;
    unsigned retries;
    bool second_pass;
};

static enum ais_status damaged(const struct copier *copier, rprof_ref chunk, const char *fault)
{
    return fail(AIS_DAMAGED, "%s is damaged: the chunk at byte %u %s", copier->path, chunk, fault);
}

static enum ais_status make_room(struct copier *copier, size_t bytes)
{
    struct snapshot *snapshot = copier->snapshot;

    if (bytes > copier->capacity) {
        /* Pages from calloc cost nothing until they are used. */
        size_t capacity = bytes + bytes / 8 + SPARE_BYTES;
        char *larger = calloc(1, capacity);

        if (!larger)
            return fail_errno(ENOMEM, "cannot copy %s", copier->path);
        if (snapshot->bytes)
            memcpy(larger, snapshot->bytes, snapshot->length);
        free(snapshot->bytes);
        snapshot->bytes = larger;
        copier->capacity = capacity;
    }
    snapshot->length = bytes;
    return AIS_OK;
}

static enum ais_status list_new_chunks(struct copier *copier, const char *live)
{
    struct snapshot *snapshot = copier->snapshot;
    const struct checked_chunk *last =
        snapshot->chunk_count ? &snapshot->chunks[snapshot->chunk_count - 1] : NULL;
    rprof_ref first = copier->start ? *copier->start : snapshot->header.header_bytes;
    rprof_ref ref = last ? last->ref + last->header.bytes : first;

    for (uint32_t bytes; ref < snapshot->length; ref += bytes) {
        bytes = rprof_load(&((const struct rprof_chunk *)(live + ref))->bytes);
        if (!bytes || bytes % RPROF_CHUNK_ALIGNMENT || bytes > snapshot->length - ref)
            return damaged(copier, ref, "has an impossible size");
        if (!array_grow(&snapshot->chunks, snapshot->chunk_count, sizeof(*snapshot->chunks)))
            return fail_errno(ENOMEM, "cannot copy %s", copier->path);
        snapshot->chunks[snapshot->chunk_count++] =
            (struct checked_chunk){.header.bytes = bytes, .ref = ref};
    }
    return AIS_OK;
}

static bool makes_sense(const struct checked_chunk *chunk)
{
    const struct rprof_chunk *header = &chunk->header;

    if (header->first < sizeof(*header) || header->first % 8 || !header->stride ||
        header->first + (uint64_t)header->count * header->stride > header->bytes)
        return false;
    if (header->type == RPROF_TEXT)
        return header->stride == 1 && !(header->flags & RPROF_SEQLOCKED);
    if (header->type == RPROF_WRITERS && header->stride % 8)
        return false;
    if (!(header->flags & RPROF_SEQLOCKED))
        return true;
    return header->stride % 8 == 0 && header->stride <= RPROF_UNDO_BYTES && header->writer &&
           header->writer % 8 == 0 &&
           (uint64_t)header->writer + sizeof(struct rprof_writer) <= chunk->ref;
}

/* A call that keeps changing has not lasted long enough to matter. */
static void copy_writer(char *to, const char *from, uint32_t stride)
{
    const uint64_t *call_start_ns = (const uint64_t *)from;

    for (unsigned attempt = 0; attempt < CALL_RETRIES; attempt++) {
        uint64_t before = rprof_acquire(call_start_ns);

        rprof_copy_words(to, from, stride);
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (rprof_load(call_start_ns) == before && *(const rprof_word *)to == before)
            return;
    }
    memset(to, 0, sizeof(*call_start_ns));
}

/* Any number of records may refer to one text, or to its tails. */
static void cut_long_texts(char *text, const char *end)
{
    while (end - text > LONGEST_TEXT) {
        char *last = memrchr(text, '\0', LONGEST_TEXT);

        text = last ?: text + LONGEST_TEXT - 1;
        *text++ = '\0';
    }
}

static enum ais_status copy_records(struct copier *copier, const char *live,
                                    const struct checked_chunk *chunk, uint32_t from_index)
{
    const struct rprof_chunk *header = &chunk->header;
    size_t at = chunk->ref + header->first + (size_t)from_index * header->stride;
    size_t end = chunk->ref + header->first + (size_t)header->count * header->stride;
    char *copy = copier->snapshot->bytes;

    if (header->flags & RPROF_SEQLOCKED) {
        const uint64_t *undo = ((const struct rprof_writer *)(live + header->writer))->undo;

        for (; at < end; at += header->stride) {
            while (
                !rprof_try_read(copy + at, (const uint32_t *)(live + at), header->stride, undo)) {
                if (++copier->retries > MOST_RETRIES)
                    return damaged(copier, chunk->ref, "never holds still");
            }
        }
    } else if (header->type == RPROF_WRITERS) {
        for (; at < end; at += header->stride)
            copy_writer(copy + at, live + at, header->stride);
    } else if (header->type != RPROF_TEXT) {
        at &= -(size_t)8;
        rprof_copy_words(copy + at, live + at, end - at + 7);
    } else if (copier->second_pass) {
        at = chunk->ref + header->first;
        memcpy(copy + at, live + at, end - at);
        copy[end - 1] = '\0';
        cut_long_texts(copy + at, copy + end);
    }
    return AIS_OK;
}

static enum ais_status copy_chunk(struct copier *copier, const char *live,
                                  struct checked_chunk *chunk)
{
    const struct rprof_chunk *source = (const struct rprof_chunk *)(live + chunk->ref);
    uint32_t copied = chunk->header.count, count = rprof_acquire(&source->count);

    if (count < copied)
        return damaged(copier, chunk->ref, "has lost records");
    /* A chunk has its type from the start, even padding, which never has a record. */
    if (copier->only_type && rprof_load(&source->type) != copier->only_type) {
        if (*copier->start == chunk->ref)
            *copier->start += chunk->header.bytes;
        return AIS_OK;
    }
    if (!count)
        return AIS_OK;
    if (!copied) {
        uint32_t bytes = chunk->header.bytes;

        rprof_copy_words(&chunk->header, source, sizeof(*source));
        chunk->header.bytes = bytes;
    }
    chunk->header.count = count;
    if (!copier->second_pass)
        chunk->listed = count;
    if (!makes_sense(chunk))
        return damaged(copier, chunk->ref, "cannot hold its records");
    return copy_records(copier, live, chunk, copied);
}

static enum ais_status copy_pass(const char *live, size_t bytes, void *context)
{
    struct copier *copier = context;
    enum ais_status status = make_room(copier, bytes);

    if (status == AIS_OK)
        status = list_new_chunks(copier, live);
    for (uint32_t i = 0; status == AIS_OK && i < copier->snapshot->chunk_count; i++)
        status = copy_chunk(copier, live, &copier->snapshot->chunks[i]);
    return status;
}

/*
 * The wall clock may have been stepped, or have run on through a suspension, and the monotonic one
 * may be another boot's. The earlier answer never overstates a wait.
 */
static void note_time(struct snapshot *snapshot)
{
    uint64_t anchor_ns = snapshot->header.monotonic_ns, monotonic_ns = now_on(CLOCK_MONOTONIC);

    snapshot->realtime_ns = now_on(CLOCK_REALTIME);
    snapshot->monotonic_ns = anchor_ns;
    if (snapshot->realtime_ns > snapshot->header.realtime_ns)
        snapshot->monotonic_ns += snapshot->realtime_ns - snapshot->header.realtime_ns;
    if (monotonic_ns >= anchor_ns && monotonic_ns < snapshot->monotonic_ns)
        snapshot->monotonic_ns = monotonic_ns;
}

enum ais_status snapshot_take_only(struct segment *segment, unsigned type, struct snapshot **result)
{
    struct snapshot *snapshot = calloc(1, sizeof(*snapshot));
    struct copier copier = {snapshot, segment_path(segment), type,
                            type ? segment_search_start(segment, type) : NULL};

    *result = NULL;
    if (!snapshot)
        return fail_errno(ENOMEM, "cannot copy %s", copier.path);
    snapshot->header = *segment_header(segment);
    snapshot->uid = segment_stat(segment)->st_uid;
    snapshot->gid = segment_stat(segment)->st_gid;
    note_time(snapshot);

    enum ais_status status = segment_read_live(segment, copy_pass, &copier);

    copier.second_pass = true;
    if (status == AIS_OK && !type)
        status = segment_read_live(segment, copy_pass, &copier);
    segment_rest(segment);
    snapshot->header.used_bytes = snapshot->length;
    if (status == AIS_OK)
        *result = snapshot;
    else
        snapshot_free(snapshot);
    return status;
}

enum ais_status snapshot_take(struct segment *segment, struct snapshot **result)
{
    return snapshot_take_only(segment, 0, result);
}

void snapshot_free(struct snapshot *snapshot)
{
    if (!snapshot)
        return;
    free(snapshot->bytes);
    free(snapshot->chunks);
    free(snapshot);
}
