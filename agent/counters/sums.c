/* Counters and histograms. Each writer has its own part of them, which the reader adds up. */
#include "counters/names.h"

_Static_assert(offsetof(struct rprof_counter, name) == 0 &&
                   offsetof(struct rprof_observations, name) == 0,
               "find_or_add() stores the name first");

static void *find_or_add(struct writer *writer, struct ais_metric *metric, enum sort sort)
{
    unsigned type = sort == SORT_COUNTER ? RPROF_COUNTERS : RPROF_OBSERVATIONS;
    uint32_t stride =
        sort == SORT_COUNTER ? sizeof(struct rprof_counter) : sizeof(struct rprof_observations);
    void **place = record_place(writer, metric_slot(metric, sort));

    if (!place || *place)
        return place ? *place : NULL;

    rprof_ref name;
    rprof_ref *record = record_named(writer, type, 0, stride, metric->name, &name);

    if (record) {
        *record = name;
        writer_publish(writer, type);
        *place = record;
    }
    return record;
}

ALWAYS_INLINE void add(void *record, enum sort sort, uint64_t value)
{
    struct rprof_observations *histogram = record;

    if (sort == SORT_COUNTER) {
        rprof_add(&((struct rprof_counter *)record)->value, value);
    } else {
        rprof_add(&histogram->counts[rprof_bucket(value, RPROF_ALL_BUCKETS)], 1);
        rprof_add(&histogram->sum, value);
    }
}

static __attribute__((noinline)) void add_slowly(struct ais_metric *metric, uint64_t value,
                                                 enum sort sort)
{
    struct writer *writer = agent_active() ? agent_writer() : NULL;

    if (!writer)
        return;

    void *record = find_or_add(writer, metric, sort);

    if (record)
        add(record, sort, value);
    writer_leave(writer);
}

/* Every other case ends in one tail call, so that this one needs no stack frame. */
ALWAYS_INLINE void add_quickly(struct ais_metric *metric, uint64_t value, enum sort sort)
{
    struct writer *writer = agent_attached() ? this_thread.writer : NULL;
    const struct counters_part *part = likely(writer) ? writer->parts[PART_COUNTERS] : NULL;
    unsigned slot = rprof_load(&metric->slots[sort]);

    if (unlikely(!part || slot > NAME_SLOTS || !part->records[slot] || writer->held_by)) {
        add_slowly(metric, value, sort);
        return;
    }

    void *record = part->records[slot];

    writer_enter(writer);
    add(record, sort, value);
    writer_leave(writer);
}

void ais_agent_counter_add(struct ais_metric *counter, uint64_t amount)
{
    add_quickly(counter, amount, SORT_COUNTER);
}

void ais_agent_observe(struct ais_metric *histogram, uint64_t value)
{
    add_quickly(histogram, value, SORT_HISTOGRAM);
}
