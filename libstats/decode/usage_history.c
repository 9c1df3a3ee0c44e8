#include "decode/usage_history.h"

#include <stdlib.h>

#include "profile/builder.h"

enum {
    MOST_POINTS = 128,
    FIRST_PERIOD_NS = 250 * 1000 * 1000,
};

bool usage_history_is_due(struct usage_history *history, uint64_t now_ns)
{
    bool first = !history->period_ns;

    if (now_ns < history->due_ns)
        return false;
    if (first)
        history->period_ns = FIRST_PERIOD_NS;
    history->due_ns = now_ns + history->period_ns;
    return !first;
}

void usage_history_add(struct usage_history *history, uint64_t now_ns,
                       const struct ais_usage *usage)
{
    if (!history->points && !(history->points = calloc(MOST_POINTS, sizeof(*history->points))))
        return;
    if (history->count == MOST_POINTS) {
        history->count /= 2;
        history->period_ns *= 2;
        for (size_t i = 1; i < history->count; i++)
            history->points[i] = history->points[2 * i];
    }
    history->points[history->count++] = (struct ais_point){.time_ns = now_ns, .usage = *usage};
}

static uint64_t resident_near(const struct usage_history *history, uint64_t time_ns)
{
    uint64_t least_ns = history ? history->period_ns : 0, resident = AIS_UNKNOWN;

    for (unsigned i = 0; history && i < history->count; i++) {
        uint64_t seen_ns = history->points[i].time_ns;
        uint64_t apart_ns = seen_ns > time_ns ? seen_ns - time_ns : time_ns - seen_ns;

        if (apart_ns < least_ns) {
            least_ns = apart_ns;
            resident = history->points[i].usage.resident_bytes;
        }
    }
    return resident;
}

void usage_history_supply_resident(const struct usage_history *history, struct ais_profile *profile,
                                   ais_id first)
{
    uint64_t earlier_peak = 0;

    /* The last point is the process's end, and stands for no reading. */
    for (ais_id id = first; id < ais_profile_count(profile, AIS_POINTS); id++) {
        struct ais_point *point = profile_edit(profile, AIS_POINTS, id);
        uint64_t peak = point->usage.peak_resident_bytes;
        bool grew = peak != AIS_UNKNOWN && peak > earlier_peak;

        /* A peak that has just risen was the resident size a moment ago. */
        if (point->usage.resident_bytes == AIS_UNKNOWN) {
            uint64_t seen = grew ? peak : resident_near(history, point->time_ns);

            point->usage.resident_bytes = seen != AIS_UNKNOWN && seen > peak ? peak : seen;
        }
        earlier_peak = grew ? peak : earlier_peak;
    }
}

void usage_history_free(struct usage_history *history)
{
    free(history->points);
}
