/* The log and the slowest calls, each within its budget however many processes are added. */
#pragma once

#include <ais-stats/log.h>

#include "base/counts.h"

enum {
    LOG_MOST_ENTRIES = 1 << 17,
    SLOWEST_OF_A_SORT = 20,
};

static inline uint64_t log_entry_start_ns(const struct ais_log_entry *entry)
{
    return count_difference(entry->end_ns, count_or_zero(entry->length_ns));
}

/* The first run if the profile is a cut, or else NULL. */
static inline const struct ais_run *profile_cut_run(const struct ais_profile *profile)
{
    const struct ais_run *run = ais_profile_row(profile, AIS_RUNS, 1);

    return run && count_or_zero(run->origin_ns) ? run : NULL;
}

/* Gives an entry the weight of those that a log with this floor drops around it. */
void log_entry_thin(const struct ais_profile *profile, struct ais_log_entry *entry, unsigned floor);

/* Cuts an entry down to a stretch, with its weight in proportion. False if it lies outside. */
bool log_entry_clip(struct ais_log_entry *entry, uint64_t from_ns, uint64_t to_ns);

/* Thins the log and drops all but the slowest calls. The ids of those two tables' rows change. */
void log_keep_budget(struct ais_profile *profile);

/* For a part of a run, whose slowest calls need not be among those of the whole. */
void log_find_slowest(struct ais_profile *profile);
