/* The agent's timeline, as rows of a profile in the order of their times. */
#include <stdlib.h>

#include "base/array.h"
#include "decode/parts.h"
#include "decode/samples.h"
#include "rprof/sampling.h"

enum {
    MOST_POINTS = 4096, /* several times what an agent keeps */
};

static int by_time(const void *left, const void *right)
{
    const struct ais_point *a = left, *b = right;

    return compare_numbers(a->time_ns, b->time_ns);
}

static size_t read_points(const struct decoder *decoder, struct ais_point *rows)
{
    struct rprof_point point;
    size_t count = 0;

    for (struct cursor at = {0};
         count < MOST_POINTS &&
         snapshot_next(decoder->snapshot, RPROF_POINTS, &at, &point, sizeof(point));) {
        if (point.check == rprof_point_check(&point))
            rows[count++] = (struct ais_point){
                .process = decoder->process,
                .time_ns = snapshot_instant(decoder->snapshot, point.usage.time_ns),
                .read_bytes = point.read_bytes,
                .write_bytes = point.write_bytes,
                .usage = decode_usage(&point.usage),
            };
    }
    return count;
}

/* /proc splits CPU time more coarsely than the agent, and a count must never go backwards. */
static struct ais_usage between(const struct ais_usage *before, struct ais_usage seen,
                                const struct ais_usage *after)
{
    const uint64_t *least = (const uint64_t *)before, *most = (const uint64_t *)after;
    uint64_t *counts = (uint64_t *)&seen;

    for (size_t i = 0; i < sizeof(seen) / sizeof(*counts); i++) {
        if (&counts[i] == &seen.resident_bytes)
            continue;
        if (counts[i] == AIS_UNKNOWN || (least[i] != AIS_UNKNOWN && counts[i] < least[i]))
            counts[i] = least[i];
        if (counts[i] != AIS_UNKNOWN && counts[i] > most[i])
            counts[i] = most[i];
    }
    return seen;
}

/*
 * A call would have brought a point, so the bytes had all moved before the stretch, but for those
 * of the call that ended it. The kernel's count of that moment keeps a large one out.
 */
static uint64_t moved_by_then(uint64_t before, uint64_t by_system_calls, uint64_t after)
{
    return by_system_calls >= after ? after : by_system_calls > before ? by_system_calls : before;
}

/* Adds the reader's points that lie well between two others. */
static void fill_idle_stretch(struct decoder *decoder, struct ais_point row,
                              const struct ais_point *after, bool ended_by_call)
{
    const struct usage_history *history = decoder->owner->history;
    uint64_t start_ns = row.time_ns;

    if (!history || time_between(start_ns, after->time_ns) < history->period_ns)
        return;
    if (!ended_by_call) {
        row.read_bytes = after->read_bytes;
        row.write_bytes = after->write_bytes;
    }
    for (unsigned i = 0; i < history->count; i++) {
        const struct ais_point *seen = &history->points[i];

        if (time_between(start_ns, seen->time_ns) < history->period_ns / 2 ||
            time_between(seen->time_ns, after->time_ns) < history->period_ns / 2)
            continue;
        row.time_ns = seen->time_ns;
        row.read_bytes =
            moved_by_then(row.read_bytes, seen->usage.syscall_read_bytes, after->read_bytes);
        row.write_bytes =
            moved_by_then(row.write_bytes, seen->usage.syscall_write_bytes, after->write_bytes);
        row.usage = between(&row.usage, seen->usage, &after->usage);
        profile_intern(decoder->profile, AIS_POINTS, &row);
    }
}

void timeline_decode(struct decoder *decoder)
{
    const struct ais_process *process =
        ais_profile_row(decoder->profile, AIS_PROCESSES, decoder->process);
    const struct usage_history *history = decoder->owner->history;
    struct rprof_point first;

    if (!process ||
        !((history && history->count) || snapshot_next(decoder->snapshot, RPROF_POINTS,
                                                       &(struct cursor){0}, &first, sizeof(first))))
        return;

    struct ais_point *rows = reallocarray(NULL, MOST_POINTS + 1, sizeof(*rows));

    if (!rows) {
        profile_gap(decoder->profile, "no-timeline", 1,
                    "The reader ran out of memory for a timeline. Give it more.");
        return;
    }

    size_t published = read_points(decoder, rows), count = published;

    qsort(rows, count, sizeof(*rows), by_time);
    /* The agent spends nothing on a last point: the totals are one. */
    if (!count || process->end_ns > rows[count - 1].time_ns)
        rows[count++] = (struct ais_point){decoder->process, process->end_ns, process->read.bytes,
                                           process->write.bytes, process->usage};

    const struct ais_point birth = {decoder->process,
                                    snapshot_header(decoder->snapshot)->realtime_ns,
                                    .usage = decode_usage(&(struct rprof_usage){0})};

    for (size_t i = 0; i < count; i++) {
        fill_idle_stretch(decoder, i ? rows[i - 1] : birth, &rows[i], i < published);
        profile_intern(decoder->profile, AIS_POINTS, &rows[i]);
    }
    free(rows);
}
