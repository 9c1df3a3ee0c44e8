/* What a reader saw of a process in /proc now and then, for the stretches in which it was idle. */
#pragma once

#include <stdbool.h>

#include <ais-stats/rows.h>

struct trail {
    struct ais_point *points; /* in the order of their times; only those and `usage` are set */
    unsigned count;
    uint64_t period_ns; /* doubles whenever every other point is dropped to make room */
    uint64_t due_ns;
};

/* The first call only starts the clock, so a short process costs nothing. */
bool trail_is_due(struct trail *trail, uint64_t now_ns);
void trail_add(struct trail *trail, uint64_t now_ns, const struct ais_usage *usage);
void trail_free(struct trail *trail);
