/* The heap by the line that is to blame for it. */
#include <stdlib.h>

#include "analysis/memory.h"
#include "base/array.h"

enum {
    /* A line has a row from this many bytes, and from one such part of its process's peak. */
    LEAST_BYTES = 1 << 20,
    PARTS = 100,
};

struct holder {
    const struct ais_sample *sample;
    ais_id location;
};

static uint64_t larger(uint64_t a, uint64_t b)
{
    return count_or_zero(a) > count_or_zero(b) ? a : count_or_zero(b);
}

static int by_process_and_line(const void *left, const void *right)
{
    const struct holder *a = left, *b = right;

    return compare_numbers(a->sample->process, b->sample->process)
               ?: compare_numbers(a->location, b->location)
                  ?: compare_numbers(larger(b->sample->live_bytes, b->sample->peak_bytes),
                                     larger(a->sample->live_bytes, a->sample->peak_bytes));
}

static void add_line(struct ais_profile *profile, const struct memory_history *history,
                     const struct trend *trend, const struct holder *first,
                     const struct holder *end)
{
    const struct ais_memory *memory = memory_of(profile, first->sample->process);
    struct ais_memory_line line = {first->sample->process, first->location, first->sample->stack,
                                   .allocated_bytes = AIS_UNKNOWN};
    uint64_t growth = 0, from_bytes = AIS_UNKNOWN, to_bytes = 0;

    for (const struct holder *at = first; at < end; at++) {
        count_add(&line.live_bytes, at->sample->live_bytes);
        count_add(&line.peak_bytes, at->sample->peak_bytes);
        count_add(&line.allocated_bytes, at->sample->allocated_bytes);
        growth += (uint64_t)at->sample->growth_bytes;
    }
    line.growth_bytes = (int64_t)growth;
    if (!memory ||
        larger(larger(line.live_bytes, line.peak_bytes), line.growth_bytes < 0 ? -growth : 0) <
            larger(LEAST_BYTES, count_or_zero(memory->peak_bytes) / PARTS))
        return;
    for (const struct holder *at = first; at < end; at++) {
        count_add(&from_bytes, memory_held_at(history, at->sample, trend->from_ns));
        count_add(&to_bytes, memory_held_at(history, at->sample, trend->to_ns));
    }
    line.bytes_per_second = trend_rate(trend, from_bytes, to_bytes);
    profile_add(profile, AIS_MEMORY_LINES, &line);
}

static void add_lines(struct ais_profile *profile, const struct memory_history *history,
                      const struct holder *holders, size_t count)
{
    struct trend trend = {0};

    for (size_t first = 0, end = 0; first < count; first = end) {
        ais_id process = holders[first].sample->process;

        if (!first || holders[first - 1].sample->process != process)
            trend = trend_of_heap(history, process);
        while (end < count && holders[end].sample->process == process &&
               holders[end].location == holders[first].location)
            end++;
        add_line(profile, history, &trend, holders + first, holders + end);
    }
}

void sum_memory_lines(struct diagnosis *diagnosis, const struct memory_history *history)
{
    struct ais_profile *profile = diagnosis->profile;
    const struct site *sites = diagnosis->survey.sites;
    struct holder *holders = NULL;
    size_t count = 0;

    for (ais_id id = ais_profile_count(profile, AIS_MEMORY_POINTS); id; id--) {
        struct ais_memory_point *point = profile_edit(profile, AIS_MEMORY_POINTS, id);

        point->location = sites[point->stack].location;
    }
    for (ais_id id = ais_profile_count(profile, AIS_SAMPLES); id; id--) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);

        if (!sample_weight(sample, SAMPLES_OF_MEMORY) && !sample->growth_bytes)
            continue;
        if (array_grow(&holders, count, sizeof(*holders)))
            holders[count++] = (struct holder){sample, sites[sample->stack].location};
        else
            profile_out_of_memory(profile);
    }
    if (count)
        qsort(holders, count, sizeof(*holders), by_process_and_line);
    add_lines(profile, history, holders, count);
    free(holders);
}
