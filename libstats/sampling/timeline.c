/* The agent's timeline, as rows of a profile in the order of their times. */
#include <stdlib.h>

#include "rprof/sampling.h"
#include "sampling/decode.h"
#include "segment/parts.h"

enum {
    MOST_POINTS = 4096, /* several times what an agent keeps */
};

static int by_time(const void *left, const void *right)
{
    const struct ais_point *a = left, *b = right;

    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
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

void timeline_decode(struct decoder *decoder)
{
    const struct ais_process *process =
        ais_profile_row(decoder->profile, AIS_PROCESSES, decoder->process);
    struct rprof_point first;

    if (!process ||
        !snapshot_next(decoder->snapshot, RPROF_POINTS, &(struct cursor){0}, &first, sizeof(first)))
        return;

    struct ais_point *rows = reallocarray(NULL, MOST_POINTS + 1, sizeof(*rows));

    if (!rows) {
        profile_gap(decoder->profile, "no-timeline", 1,
                    "The reader ran out of memory for a timeline. Give it more.");
        return;
    }

    size_t count = read_points(decoder, rows);

    qsort(rows, count, sizeof(*rows), by_time);
    /* The agent spends nothing on a last point: the totals are one. */
    if (!count || process->end_ns > rows[count - 1].time_ns)
        rows[count++] = (struct ais_point){decoder->process, process->end_ns, process->read.bytes,
                                           process->write.bytes, process->usage};
    for (size_t i = 0; i < count; i++)
        profile_intern(decoder->profile, AIS_POINTS, &rows[i]);
    free(rows);
}
