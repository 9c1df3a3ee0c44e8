#include "publish/gaps.h"

#include <string.h>

#include "publish/segment.h"
#include "rprof/seqlock.h"

static struct rprof_gap *published(const struct gap *gap)
{
    uint64_t mark = rprof_acquire(&gap->published);

    return mark && mark >> 32 == segment.generation ? segment_at((rprof_ref)mark) : NULL;
}

/* Two threads may both get here. The reader adds their records up. */
static void publish(struct gap *gap, uint64_t count)
{
    size_t id_bytes = strlen(gap->id) + 1, message_bytes = strlen(gap->message) + 1;
    char *text = segment_records(RPROF_TEXT, 1, id_bytes + message_bytes, NEED_ESSENTIAL);

    if (!text)
        return;
    memcpy(text, gap->id, id_bytes);
    memcpy(text + id_bytes, gap->message, message_bytes);

    struct rprof_chunk *chunk =
        segment_chunk(RPROF_GAPS, 0, sizeof(struct rprof_gap), 1, NEED_ESSENTIAL);

    if (!chunk)
        return;

    struct rprof_gap *record = chunk_record(chunk, 0);

    *record = (struct rprof_gap){segment_ref(text), segment_ref(text + id_bytes), count};
    rprof_release(&chunk->count, 1);
    rprof_release(&gap->published, (uint64_t)segment.generation << 32 | segment_ref(record));
}

void gap_add(struct gap *gap, uint64_t count)
{
    struct rprof_gap *record = published(gap);

    if (record)
        rprof_add_shared(&record->count, count);
    else
        publish(gap, count);
}

void gap_note(struct gap *gap)
{
    if (gap && !published(gap))
        publish(gap, 1);
}
