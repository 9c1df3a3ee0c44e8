#include "sampling/timeline.h"

#include "platform/clock.h"
#include "platform/signals.h"
#include "publish/writer.h"
#include "rprof/sampling.h"
#include "sampling/usage.h"

enum {
    MOST_POINTS = 512,
    POINTS_PER_CHUNK = 8,
    SHORTEST_PERIOD_NS = 10 * 1000 * 1000,
    USUAL_PERIOD_NS = 100 * 1000 * 1000,
};

/* The points are linked from the oldest to the newest. */
static struct timeline {
    uint64_t due_ns; /* UINT64_MAX while some thread is publishing */
    struct rprof_point *oldest;
    struct rprof_point *newest;
    struct rprof_point *unused;
    uint32_t unused_count;
    uint32_t count;
    uint64_t earlier_read_bytes; /* by the images before this one */
    uint64_t earlier_write_bytes;
} timeline;

void timeline_process_starts(uint64_t now_ns)
{
    timeline = (struct timeline){.due_ns = now_ns + SHORTEST_PERIOD_NS};
}

static struct rprof_point *after(const struct rprof_point *point)
{
    return point->next ? segment_at(point->next) : NULL;
}

static void adopt_earlier_points(void)
{
    timeline.oldest = segment_find(RPROF_POINTS);
    for (struct rprof_point *point = timeline.oldest; point && timeline.count < MOST_POINTS;
         point = after(point)) {
        timeline.newest = point;
        timeline.count++;
        timeline.earlier_read_bytes = point->read_bytes;
        timeline.earlier_write_bytes = point->write_bytes;
    }
}

/* Unlinks the point whose neighbours are closest together, which keeps the rest evenly spread. */
static struct rprof_point *least_missed(void)
{
    struct rprof_point *best = NULL;
    uint64_t narrowest = UINT64_MAX;

    for (struct rprof_point *point = timeline.oldest, *middle;
         point && (middle = after(point)) && middle->next; point = middle) {
        uint64_t span = after(middle)->usage.time_ns - point->usage.time_ns;

        if (span < narrowest) {
            narrowest = span;
            best = point;
        }
    }
    if (!best)
        return NULL;

    struct rprof_point *victim = after(best);

    best->next = victim->next;
    return victim;
}

static struct rprof_point *vacant_point(void)
{
    if (!timeline.unused_count && timeline.count < MOST_POINTS) {
        timeline.unused = segment_records(RPROF_POINTS, sizeof(struct rprof_point),
                                          POINTS_PER_CHUNK, NEED_DETAIL);
        timeline.unused_count = timeline.unused ? POINTS_PER_CHUNK : 0;
    }
    if (!timeline.unused_count)
        return least_missed();
    timeline.unused_count--;
    timeline.count++;
    return timeline.unused++;
}

static void add_bytes_moved(struct rprof_point *point)
{
    for (const struct writer *writer = writer_first(); writer; writer = writer->next) {
        point->read_bytes += rprof_load(&writer->read_bytes);
        point->write_bytes += rprof_load(&writer->write_bytes);
    }
}

static void publish_point(enum usage_detail detail)
{
    if (!timeline.oldest)
        adopt_earlier_points();

    struct rprof_point point = {.read_bytes = timeline.earlier_read_bytes,
                                .write_bytes = timeline.earlier_write_bytes};

    usage_read(&point.usage, detail);
    usage_publish(&point.usage);
    add_bytes_moved(&point);
    point.check = rprof_point_check(&point);

    struct rprof_point *place = vacant_point();

    if (!place)
        return;
    rprof_copy_words(place, &point, sizeof(point));
    if (timeline.newest)
        timeline.newest->next = segment_ref(place);
    else
        timeline.oldest = place;
    timeline.newest = place;
}

/* Dense in a short run; in a long one, about as dense as the points that are kept. */
static uint64_t period_at(uint64_t now_ns)
{
    uint64_t age_ns = clock_between(segment.header->monotonic_ns, now_ns);
    uint64_t young_ns = SHORTEST_PERIOD_NS + age_ns / 16;
    uint64_t old_ns = age_ns / MOST_POINTS;

    if (young_ns < USUAL_PERIOD_NS)
        return young_ns;
    return old_ns > USUAL_PERIOD_NS ? old_ns : USUAL_PERIOD_NS;
}

/* With signals blocked, no handler can jump out and keep the turn for ever. */
static void publish_in_turn(uint64_t now_ns, uint64_t due_ns, enum usage_detail detail)
{
    uint64_t mask = signals_block_all();

    if (__atomic_compare_exchange_n(&timeline.due_ns, &due_ns, UINT64_MAX, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED)) {
        publish_point(detail);
        rprof_release(&timeline.due_ns, now_ns + period_at(now_ns));
    }
    signals_set_mask(mask);
}

void timeline_poll(uint64_t now_ns)
{
    uint64_t due_ns = rprof_load(&timeline.due_ns);

    if (unlikely(now_ns >= due_ns))
        publish_in_turn(now_ns, due_ns, USAGE_RESIDENT);
}

void timeline_before_exec(void)
{
    struct rprof_point moved = {0};
    uint64_t due_ns = rprof_load(&timeline.due_ns);

    add_bytes_moved(&moved);
    if ((moved.read_bytes || moved.write_bytes) && due_ns != UINT64_MAX)
        publish_in_turn(clock_now(), due_ns, USAGE_CHEAP);
}
