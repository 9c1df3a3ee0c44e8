/* Each name of each sort has a slot: the same in every thread, and kept through a fork. */
#pragma once

#include <ais-stats/instrument.h>

#include "rprof/counters.h"
#include "thread/thread.h"

enum sort {
    SORT_COUNTER,
    SORT_GAUGE,
    SORT_HISTOGRAM,
    SORT_PHASE,
};

enum {
    NAME_SLOTS = 1024,
    LONGEST_NAME = 255,
};

/* A writer's records, by slot. Slot 0 stands for none, and stays NULL. */
struct counters_part {
    void *records[NAME_SLOTS + 1];
};

/* Whether this is a forked child, which may end phases that its parent began. */
extern INTERNAL bool counters_forked;

/* 0, and a gap, if the name is refused. Lock-free, and safe in a signal handler. */
unsigned name_slot(const char *name, enum sort sort);

/* The same, remembered in the metric. */
unsigned metric_slot(struct ais_metric *metric, enum sort sort);

/*
 * Appends a record, which the caller fills in and publishes, and the text of its name. NULL if
 * there is no room.
 */
void *record_named(struct writer *writer, unsigned type, unsigned flags, uint32_t stride,
                   const char *name, rprof_ref *text);

/* Where the writer, which is held or NULL, keeps its record for a slot; or NULL. */
static inline void **record_place(struct writer *writer, unsigned slot)
{
    struct counters_part *part =
        writer && slot ? writer_part(writer, PART_COUNTERS, sizeof(*part)) : NULL;

    return part ? &part->records[slot] : NULL;
}

void counters_process_starts(bool forked);
