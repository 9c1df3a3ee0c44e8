#include "decode/usage_history.h"

#include <stdlib.h>

#include "profile/builder.h"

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

static uint64_t resident_near(const struct trail *trail, uint64_t time_ns)
{
    uint64_t least_ns = trail ? trail->period_ns : 0, resident = AIS_UNKNOWN;

    for (unsigned i = 0; trail && i < trail->count; i++) {
        uint64_t seen_ns = trail->points[i].time_ns;
        uint64_t apart_ns = seen_ns > time_ns ? seen_ns - time_ns : time_ns - seen_ns;

        if (apart_ns < least_ns) {
            least_ns = apart_ns;
            resident = trail->points[i].usage.resident_bytes;
        }
    }
    return resident;
}

void trail_supply_resident(const struct trail *trail, struct ais_profile *profile, ais_id first)
{
    uint64_t earlier_peak = 0;

    /* The last point is the process's end, and stands for no reading. */
    for (ais_id id = first; id < ais_profile_count(profile, AIS_POINTS); id++) {
        struct ais_point *point = profile_edit(profile, AIS_POINTS, id);
        uint64_t peak = point->usage.peak_resident_bytes;
        bool grew = peak != AIS_UNKNOWN && peak > earlier_peak;

        /* A peak that has just risen was the resident size a moment ago. */
        if (point->usage.resident_bytes == AIS_UNKNOWN) {
            uint64_t seen = grew ? peak : resident_near(trail, point->time_ns);

            point->usage.resident_bytes = seen != AIS_UNKNOWN && seen > peak ? peak : seen;
        }
        earlier_peak = grew ? peak : earlier_peak;
    }
}

void trail_free(struct trail *trail)
{
    free(trail->points);
}
