/* What a reader saw of a process in /proc now and then, for what its agent could not publish. */
#pragma once

#include <stdbool.h>

#include <ais-stats/profile.h>

struct usage_history {
    struct ais_point *points; /* in the order of their times; only those and `usage` are set */
    unsigned count;
    uint64_t period_ns; /* doubles whenever every other point is dropped to make room */
    uint64_t due_ns;
};

/* The first call only starts the clock, so a short process costs nothing. */
bool usage_history_is_due(struct usage_history *history, uint64_t now_ns);
void usage_history_add(struct usage_history *history, uint64_t now_ns,
                       const struct ais_usage *usage);

/*
 * An agent does not read the resident size of a process with threads. This gives one to the points
 * from `first` on, which are of that process and in order. `history` may be NULL.
 */
void usage_history_supply_resident(const struct usage_history *history, struct ais_profile *profile,
                                   ais_id first);

void usage_history_free(struct usage_history *history);
