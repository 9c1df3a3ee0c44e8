#include "service/buffer.h"

#include "base/clocks.h"
#include "base/failure.h"

enum {
    /* A writer needs nanoseconds, unless it is preempted, stopped or dead. */
    PATIENCE_NS = 250 * 1000 * 1000,
};

struct take {
    struct ring_cursor *cursor;
    struct rprof_record *records;
    size_t capacity;
    size_t count;
};

static const struct rprof_device *device_in(const char *base, size_t bytes, rprof_ref ref)
{
    return ref % 8 == 0 && ref + sizeof(struct rprof_device) <= bytes
               ? (const struct rprof_device *)(base + ref)
               : NULL;
}

static enum ais_status damaged(void)
{
    return fail(AIS_DAMAGED, "the target's ring of samples is damaged");
}

static enum ais_status follow(const char *base, size_t bytes, void *context)
{
    struct ring_cursor *cursor = context;
    const struct rprof_device *device = device_in(base, bytes, cursor->device);

    if (!device)
        return damaged();

    uint64_t head = rprof_load(&device->head), dropped = rprof_load(&device->dropped);

    if (head < cursor->end || dropped < cursor->dropped)
        return damaged();
    cursor->produced += head - cursor->end + dropped - cursor->dropped;
    cursor->lost += dropped - cursor->dropped;
    cursor->end = head;
    cursor->dropped = dropped;
    return AIS_OK;
}

enum ais_status cursor_open(struct ring_cursor *cursor, struct segment *segment, rprof_ref device)
{
    struct ring_cursor now = {.device = device};
    enum ais_status status = segment_read_live(segment, follow, &now);

    *cursor = (struct ring_cursor){device,      status == AIS_OK, now.end,     now.end,
                                   now.dropped, cursor->produced, cursor->lost};
    return status;
}

enum ais_status cursor_follow(struct ring_cursor *cursor, struct segment *segment)
{
    return cursor->open ? segment_read_live(segment, follow, cursor) : AIS_OK;
}

static bool overdue(struct ring_cursor *cursor)
{
    if (cursor->next >= cursor->doubted) {
        cursor->doubted = cursor->end;
        cursor->doubted_ns = now_on(CLOCK_MONOTONIC);
    }
    return now_on(CLOCK_MONOTONIC) - cursor->doubted_ns > PATIENCE_NS;
}

static void lose_until(struct ring_cursor *cursor, uint64_t ticket)
{
    cursor->lost += ticket - cursor->next;
    cursor->next = ticket;
}

static enum ais_status judge(const char *base, size_t bytes, void *context)
{
    struct take *take = context;
    struct ring_cursor *cursor = take->cursor;
    const struct rprof_device *device = device_in(base, bytes, cursor->device);
    uint64_t ring = device ? rprof_acquire(&device->ring) : 0;
    uint64_t slot_count = device ? rprof_load(&device->ring_slots) : 0;

    if (!ring || ring % 8 || !slot_count ||
        ring + slot_count * sizeof(struct rprof_ring_slot) > bytes)
        return damaged();
    if (cursor->end - cursor->next > slot_count)
        lose_until(cursor, cursor->end - slot_count);

    const struct rprof_ring_slot *slots = (const struct rprof_ring_slot *)(base + ring);

    for (; cursor->next < cursor->end && take->count < take->capacity; cursor->next++) {
        enum rprof_verdict verdict = rprof_ring_get(&slots[cursor->next % slot_count], cursor->next,
                                                    &take->records[take->count]);

        if (verdict == RPROF_RECEIVED)
            take->count++;
        else if (verdict == RPROF_LOST || overdue(cursor))
            cursor->lost++;
        else
            break;
    }
    return AIS_OK;
}

enum ais_status cursor_take(struct ring_cursor *cursor, struct segment *segment,
                            struct rprof_record *records, size_t capacity, size_t *count)
{
    struct take take = {cursor, records, capacity};
    enum ais_status status =
        cursor->next < cursor->end ? segment_read_live(segment, judge, &take) : AIS_OK;

    if (status != AIS_OK)
        lose_until(cursor, cursor->end);
    *count = take.count;
    return status;
}
