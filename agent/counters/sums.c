/* Counters and histograms. Each writer has its own part of them, which the reader adds up. */
#include "counters/names.h"

_Static_assert(offsetof(struct rprof_counter, name) == 0 &&
                   offsetof(struct rprof_observations, name) == 0,
               "add_record() stores the name first");

static COLD void *add_record(struct writer *writer, struct ais_metric *metric, enum sort sort)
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

ALWAYS_INLINE void *record_of(struct writer *writer, struct ais_metric *metric, enum sort sort)
{
    const struct counters_part *part = writer->parts[PART_COUNTERS];
    unsigned slot = rprof_load(&metric->slots[sort]);

    if (likely(part && slot <= NAME_SLOTS && part->records[slot]))
        return part->records[slot];
    return add_record(writer, metric, sort);
}

void ais_agent_counter_add(struct ais_metric *counter, uint64_t amount)
{
    struct writer *writer = agent_active() ? agent_writer() : NULL;

    if (unlikely(!writer))
        return;

    struct rprof_counter *record = record_of(writer, counter, SORT_COUNTER);

    if (likely(record))
        rprof_add(&record->value, amount);
    writer_leave(writer);
}

void ais_agent_observe(struct ais_metric *histogram, uint64_t value)
{
    struct writer *writer = agent_active() ? agent_writer() : NULL;

    if (unlikely(!writer))
        return;

    struct rprof_observations *record = record_of(writer, histogram, SORT_HISTOGRAM);

    if (likely(record)) {
        rprof_add(&record->counts[rprof_bucket(value, RPROF_ALL_BUCKETS)], 1);
        rprof_add(&record->sum, value);
    }
    writer_leave(writer);
}
