/* Gauges. A process has one record of each, which all its threads change. */
#include <string.h>

#include "counters/names.h"

static BULK struct rprof_gauge *gauges[NAME_SLOTS + 1];
static bool has_gauges;

bool counters_forked;

void counters_process_starts(bool forked)
{
    if (!forked)
        return;
    counters_forked = true;
    if (has_gauges)
        memset(gauges, 0, sizeof(gauges));
}

/* Of two threads that race to make the record, the loser never publishes its own. */
static COLD struct rprof_gauge *add_gauge(struct ais_metric *metric, int64_t first_value)
{
    unsigned slot = metric_slot(metric, SORT_GAUGE);
    struct rprof_gauge *present = rprof_acquire(&gauges[slot]);
    struct writer *writer = slot && !present ? agent_writer() : NULL;

    if (!writer)
        return present;

    rprof_ref name;
    struct rprof_gauge *gauge =
        record_named(writer, RPROF_GAUGES, 0, sizeof(*gauge), metric->name, &name);

    if (gauge) {
        *gauge = (struct rprof_gauge){name, 0, first_value, first_value, first_value};
        rprof_store(&has_gauges, true);
        if (__atomic_compare_exchange_n(&gauges[slot], &present, gauge, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            writer_publish(writer, RPROF_GAUGES);
    }
    writer_leave(writer);
    return present ? present : gauge;
}

ALWAYS_INLINE struct rprof_gauge *gauge_of(struct ais_metric *metric, int64_t first_value)
{
    if (!agent_active())
        return NULL;

    unsigned slot = rprof_load(&metric->slots[SORT_GAUGE]);
    struct rprof_gauge *gauge = likely(slot <= NAME_SLOTS) ? rprof_acquire(&gauges[slot]) : NULL;

    return likely(gauge) ? gauge : add_gauge(metric, first_value);
}

ALWAYS_INLINE void widen(struct rprof_gauge *gauge, int64_t value)
{
    int64_t least = rprof_load(&gauge->least);
    int64_t most = rprof_load(&gauge->most);

    while (value < least && !__atomic_compare_exchange_n(&gauge->least, &least, value, true,
                                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        ;
    while (value > most && !__atomic_compare_exchange_n(&gauge->most, &most, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        ;
}

void ais_agent_gauge_set(struct ais_metric *gauge, int64_t value)
{
    struct rprof_gauge *record = gauge_of(gauge, value);

    if (likely(record)) {
        rprof_store(&record->value, value);
        widen(record, value);
    }
}

void ais_agent_gauge_add(struct ais_metric *gauge, int64_t amount)
{
    struct rprof_gauge *record = gauge_of(gauge, 0);

    if (likely(record))
        widen(record, __atomic_add_fetch(&record->value, amount, __ATOMIC_RELAXED));
}
