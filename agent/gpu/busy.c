#include "gpu/busy.h"

#include <string.h>

static void forget_older_half(struct busy *busy)
{
    uint32_t half = BUSY_INTERVALS / 2;

    busy->forgotten_ns = busy->recent[half - 1].end_ns;
    busy->count -= half;
    memmove(busy->recent, busy->recent + half, busy->count * sizeof(*busy->recent));
}

void busy_add(struct busy *busy, uint64_t start_ns, uint64_t end_ns)
{
    if (busy->count == BUSY_INTERVALS)
        forget_older_half(busy);
    if (start_ns < busy->forgotten_ns) {
        busy->estimated = true;
        start_ns = busy->forgotten_ns;
    }
    if (start_ns >= end_ns)
        return;

    /* The intervals from `first` up to `after` touch the new one, and merge with it. */
    uint32_t after = busy->count;

    while (after && busy->recent[after - 1].start_ns > end_ns)
        after--;

    uint32_t first = after;

    for (; first && busy->recent[first - 1].end_ns >= start_ns; first--) {
        const struct interval *touched = &busy->recent[first - 1];

        busy->total_ns -= touched->end_ns - touched->start_ns;
        start_ns = touched->start_ns < start_ns ? touched->start_ns : start_ns;
        end_ns = touched->end_ns > end_ns ? touched->end_ns : end_ns;
    }
    memmove(busy->recent + first + 1, busy->recent + after,
            (busy->count - after) * sizeof(*busy->recent));
    busy->count = first + 1 + (busy->count - after);
    busy->recent[first] = (struct interval){start_ns, end_ns};
    busy->total_ns += end_ns - start_ns;
}
