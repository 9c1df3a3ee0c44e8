#include "target/sharing_pace.h"

#include "base/counts.h"

enum {
    PEAK_PARTS = 16, /* a peak is new from one such part above the last */
    LEAST_RISE_BYTES = 16 << 20,
    BACKING_OFF = 4,
    LEAST_GAIN_BYTES = 1 << 20,
    LONGEST_REST_FACTOR = 500,
};

bool sharing_pace_wants_walk(const struct sharing_pace *pace, uint64_t now_ns,
                             uint64_t resident_bytes)
{
    return now_ns >= pace->overdue_ns || resident_bytes > pace->enough_resident_bytes ||
           pace->gained_bytes > count_max(pace->idle_bytes, LEAST_GAIN_BYTES);
}

/* A program that keeps freeing and allocating gains pages all the time, and never grows. */
void sharing_pace_learn(struct sharing_pace *pace, const struct sharing_walk *walk)
{
    uint64_t peak_bytes = count_max(walk->bytes, walk->peak_bytes);
    uint64_t margin = count_max(peak_bytes / PEAK_PARTS, LEAST_RISE_BYTES);
    bool has_news = walk->found_copies || walk->bytes > walk->peak_bytes + margin;

    /* One that came to nothing, since a member ended in it, is made again. */
    if (!walk->bytes)
        return;
    pace->idle_bytes = has_news ? 0 : pace->gained_bytes * BACKING_OFF;
    pace->gained_bytes = 0;
    pace->enough_resident_bytes =
        count_max(pace->enough_resident_bytes, walk->resident_bytes + margin);
    pace->overdue_ns = walk->start_ns + walk->cpu_ns * LONGEST_REST_FACTOR;
}
