#include "view/noise.h"

#include <ais-stats/memory.h>
#include <ais-stats/waits.h>

#include "base/counts.h"
#include "rprof/memory.h"

/* A change of time must exceed the sampling error, and a part of the elapsed time. */
enum {
    DEVIATIONS = 3,
    JITTER = 100,
    FILE_JITTER = 20,        /* the same calls take longer whenever their thread is preempted */
    CALL_SAMPLE_NS = 1500000 /* at most, between samples of short calls and waits */
};

static bool is_time(const char *measure)
{
    return strstr(measure, "_ns");
}

struct noise noise_of(const struct changes *changes, size_t count, const struct subject *subject,
                      const struct view views[SIDES])
{
    struct noise noise = {0};

    if (subject->table == AIS_MEMORY_LINES)
        return (struct noise){RPROF_HEAP_UNSAMPLED_BYTES,
                              {RPROF_HEAP_INTERVAL_BYTES, RPROF_HEAP_INTERVAL_BYTES}};
    for (enum side side = BEFORE; side < SIDES && is_time(*subject->measures); side++) {
        const struct ais_totals *totals = views[side].totals;
        uint64_t tick_ns = count_scaled(totals->sampled_cpu_ns, 1, count_or_zero(totals->samples));
        uint64_t jitter_ns = count_or_zero(totals->elapsed_ns) /
                             (subject->table == AIS_FILES ? FILE_JITTER : JITTER);

        if (jitter_ns > noise.floor)
            noise.floor = jitter_ns;
        if (subject->is_sampled)
            noise.sample[side] =
                subject->table != AIS_WAITS && tick_ns > CALL_SAMPLE_NS ? tick_ns : CALL_SAMPLE_NS;
        for (size_t i = 0; i < count; i++)
            if (changes->at[i].is_in[side])
                noise.sum[side] += (double)changes->at[i].telling[side];
    }
    return noise;
}

/* The error is binomial where samples divide a sum that is known, and else Poisson's. */
bool noise_explains(const struct noise *noise, const struct change *change,
                    const struct subject *subject)
{
    uint64_t moved = distance(change->telling[BEFORE], change->telling[AFTER]);
    double excess = (double)moved, variance = 0;

    for (unsigned i = 1; subject->measures[i]; i++)
        if (!subject->is_sampled && !is_time(subject->measures[i]) &&
            change->values[BEFORE][i] != change->values[AFTER][i])
            return false;
    for (enum side side = BEFORE; side < SIDES; side++) {
        double part = (double)change->telling[side];

        excess -= noise->sample[side];
        variance +=
            part * noise->sample[side] * (noise->sum[side] > 0 ? 1 - part / noise->sum[side] : 1);
    }
    return moved <= noise->floor || excess <= 0 ||
           excess * excess <= DEVIATIONS * DEVIATIONS * variance;
}
