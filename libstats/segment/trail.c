#include "segment/trail.h"

#include <stdlib.h>

enum {
    MOST_POINTS = 128,
    FIRST_PERIOD_NS = 250 * 1000 * 1000,
};

bool trail_is_due(struct trail *trail, uint64_t now_ns)
{
    bool first = !trail->period_ns;

    if (now_ns < trail->due_ns)
        return false;
    if (first)
        trail->period_ns = FIRST_PERIOD_NS;
    trail->due_ns = now_ns + trail->period_ns;
    return !first;
}

void trail_add(struct trail *trail, uint64_t now_ns, const struct ais_usage *usage)
{
    if (!trail->points && !(trail->points = calloc(MOST_POINTS, sizeof(*trail->points))))
        return;
    if (trail->count == MOST_POINTS) {
        trail->count /= 2;
        trail->period_ns *= 2;
        for (size_t i = 1; i < trail->count; i++)
            trail->points[i] = trail->points[2 * i];
    }
    trail->points[trail->count++] = (struct ais_point){.time_ns = now_ns, .usage = *usage};
}

void trail_free(struct trail *trail)
{
    free(trail->points);
}
