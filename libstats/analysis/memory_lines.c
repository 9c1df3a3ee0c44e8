/* The heap by the line that is to blame for it. */
#include <stdlib.h>
#include <string.h>

#include "analysis/memory.h"
#include "base/array.h"

enum {
    /* A line has a row from this many bytes, and from one such part of its process's peak. */
    LEAST_BYTES = 1 << 20,
    PARTS = 100,
    CALLER_PARTS = 10, /* a caller has a row from one such part of its line */
};

struct holder {
    const struct ais_sample *sample;
    ais_id location;
    ais_id caller;
};

static uint64_t larger(uint64_t a, uint64_t b)
{
    return count_or_zero(a) > count_or_zero(b) ? a : count_or_zero(b);
}

static uint64_t size_of(const struct holder *holder)
{
    return larger(holder->sample->live_bytes, holder->sample->peak_bytes);
}

/* Past the line's own function, and past the layers that an allocator's wrapper tends to have. */
static ais_id caller_of(const struct survey *survey, ais_id stack)
{
    const struct ais_profile *profile = survey->profile;
    const struct ais_frame *frame = ais_profile_row(profile, AIS_FRAMES, stack);
    const struct ais_function *own = location_function(profile, survey->sites[stack].location);

    for (; frame; frame = ais_profile_row(profile, AIS_FRAMES, frame->caller)) {
        struct site site = survey->sites[frame->caller];
        const struct ais_function *function = location_function(profile, site.location);

        if (function && function != own && !strcasestr(function->name, "alloc"))
            return site.rank >= survey->sites[stack].rank ? site.location : 0;
    }
    return 0;
}

static int compare_lines(const struct holder *a, const struct holder *b)
{
    return compare_numbers(a->sample->process, b->sample->process)
               ?: compare_numbers(a->location, b->location);
}

static int by_line_and_caller(const void *left, const void *right)
{
    const struct holder *a = left, *b = right;

    return compare_lines(a, b)
               ?: compare_numbers(a->caller, b->caller)
                  ?: compare_numbers(size_of(b), size_of(a))
                     ?: compare_numbers(a->sample->stack, b->sample->stack);
}

static struct holder *end_of_caller(struct holder *first, const struct holder *end)
{
    struct holder *at = first;

    while (at < end && at->caller == first->caller)
        at++;
    return at;
}

static uint64_t size_of_all(const struct holder *first, const struct holder *end)
{
    uint64_t sum = 0;

    while (first < end)
        count_add(&sum, size_of(first++));
    return sum;
}

/* Leaves one line's holders with only the callers that are to have a row. */
static void choose_callers(struct holder *first, struct holder *end)
{
    uint64_t whole = size_of_all(first, end), part = whole / CALLER_PARTS;
    ais_id only = 0;

    for (struct holder *at = first, *next; at < end; at = next) {
        uint64_t size = size_of_all(at, next = end_of_caller(at, end));

        only = size > whole - part ? at->caller : only;
        for (; size < part && at < next; at++)
            at->caller = 0;
    }
    for (struct holder *at = first; only && at < end; at++)
        at->caller = only;
    qsort(first, (size_t)(end - first), sizeof(*first), by_line_and_caller);
}

/* Which line's pages are resident is not known, but these are too many. */
static bool is_mostly_untouched(const struct ais_memory_line *line,
                                const struct ais_balance *balance)
{
    uint64_t bytes = balance->at_peak ? line->peak_bytes : line->live_bytes;

    return balance->resident_bytes &&
           bytes / 2 > count_sum(balance->resident_bytes, balance->swapped_bytes);
}

static void add_line(struct ais_profile *profile, const struct memory_history *history,
                     const struct trend *trend, const struct holder *first,
                     const struct holder *end, bool is_part)
{
    const struct ais_memory *memory = memory_of(profile, first->sample->process);
    struct ais_memory_line line = {first->sample->process,   first->location,
                                   first->sample->stack,     first->caller,
                                   is_part && first->caller, .allocated_bytes = AIS_UNKNOWN};
    uint64_t growth = 0, from_bytes = AIS_UNKNOWN, to_bytes = 0, arena_bytes = 0;

    for (const struct holder *at = first; at < end; at++) {
        count_add(&line.live_bytes, at->sample->live_bytes);
        count_add(&line.peak_bytes, at->sample->peak_bytes);
        count_add(&line.allocated_bytes, at->sample->allocated_bytes);
        growth += (uint64_t)at->sample->growth_bytes;
        if (stack_is_python_arenas(profile, at->sample->stack))
            count_add(&arena_bytes, size_of(at));
    }
    line.growth_bytes = (int64_t)growth;
    if (!memory ||
        larger(larger(line.live_bytes, line.peak_bytes), line.growth_bytes < 0 ? -growth : 0) <
            larger(LEAST_BYTES, memory_scale(profile, line.process, memory->peak_bytes) / PARTS))
        return;
    line.is_by_arena = arena_bytes > size_of_all(first, end) / 2;
    line.is_mostly_untouched = is_mostly_untouched(&line, &memory->balance);
    for (const struct holder *at = first; at < end; at++) {
        count_add(&from_bytes, memory_held_at(history, at->sample, trend->from_ns));
        count_add(&to_bytes, memory_held_at(history, at->sample, trend->to_ns));
    }
    line.bytes_per_second = trend_rate(trend, from_bytes, to_bytes);
    profile_add(profile, AIS_MEMORY_LINES, &line);
}

static void add_lines(struct ais_profile *profile, const struct memory_history *history,
                      struct holder *holders, size_t count)
{
    struct trend trend = {0};

    for (struct holder *first = holders, *end = first; first < holders + count; first = end) {
        if (first == holders || first[-1].sample->process != first->sample->process)
            trend = trend_of_heap(history, first->sample->process);
        while (end < holders + count && compare_lines(first, end) == 0)
            end++;
        choose_callers(first, end);
        for (struct holder *at = first; at < end; at = end_of_caller(at, end))
            add_line(profile, history, &trend, at, end_of_caller(at, end),
                     first->caller != end[-1].caller);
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
            holders[count++] = (struct holder){sample, sites[sample->stack].location,
                                               caller_of(&diagnosis->survey, sample->stack)};
        else
            profile_out_of_memory(profile);
    }
    if (count) {
        qsort(holders, count, sizeof(*holders), by_line_and_caller);
        add_lines(profile, history, holders, count);
    }
    free(holders);
}
