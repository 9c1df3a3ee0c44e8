/* Memory that keeps growing. */
#include <stdlib.h>
#include <string.h>

#include "analysis/memory_findings.h"
#include "base/array.h"
#include "base/clocks.h"

enum {
    /* A process that came to a good end had room for what it needed. */
    LEAST_GROWTH_BYTES_IF_EXITED = 64 << 20,
    GROWTH_PARTS = 20, /* growth counts from one such part of what was there */
    /* The work so far is at stake if the limit is no more than so many times as far away. */
    NEAR_LIMIT_FACTOR = 10,
};

/* Processes that grow on one line under one limit have one finding. */
struct grower {
    const struct ais_memory *memory;
    ais_id location;
    uint64_t rate;
    const struct ais_memory_line *line; /* that grows fastest; NULL if none does */
    struct trend trend;
};

static bool is_growing(const struct ais_profile *profile, ais_id id, const struct trend *trend)
{
    const struct ais_process *process = process_of(profile, id);
    uint64_t growth = count_difference(trend->to_bytes, trend->from_bytes);
    bool has_exited = process->state == AIS_EXITED;

    /* Each step of a build grows until it ends, and gives it all back. */
    if (has_exited && age_ns(process) < ais_profile_totals(profile)->elapsed_ns / 2)
        return false;
    return trend->is_steady && trend->to_ns - trend->from_ns >= SECOND / 2 &&
           growth >= (has_exited ? LEAST_GROWTH_BYTES_IF_EXITED : LEAST_GROWTH_BYTES) &&
           growth >= memory_scale(profile, id, trend->from_bytes) / GROWTH_PARTS;
}

static bool find_growth(const struct memory_history *history, struct grower *grower)
{
    const struct ais_profile *profile = history->profile;
    ais_id id = grower->memory->process;
    const struct ais_process *process = process_of(profile, id);
    const struct ais_memory_line *line = memory_fastest_grower(profile, id);
    struct trend trend = trend_of_heap(history, id);

    /* What is reserved and never touched fills nothing. */
    if (is_growing(profile, id, &trend) &&
        process->usage.peak_resident_bytes >= (trend.to_bytes - trend.from_bytes) / 2) {
        grower->line = line;
        grower->location = line ? line->location : 0;
    } else {
        trend = trend_of_anonymous(history, id);
        if (!is_growing(profile, id, &trend))
            return false;
    }
    grower->trend = trend;
    grower->rate = (uint64_t)trend_rate(&trend, trend.from_bytes, trend.to_bytes);
    return grower->rate;
}

static int compare_kinds(const struct grower *a, const struct grower *b)
{
    return compare_numbers(a->location, b->location) ?: strcmp(a->memory->limit, b->memory->limit);
}

static int by_kind_and_rate(const void *left, const void *right)
{
    const struct grower *a = left, *b = right;

    return compare_kinds(a, b) ?: compare_numbers(b->rate, a->rate);
}

/* Of all that grow under the same limit at the same time. */
static uint64_t rate_under_limit(const struct ais_profile *profile, const struct grower *one,
                                 const struct grower *growers, size_t count)
{
    uint64_t rate = 0;

    for (const struct grower *other = growers; other < growers + count; other++)
        if (other->memory->limit == one->memory->limit &&
            process_of(profile, other->memory->process)->host ==
                process_of(profile, one->memory->process)->host &&
            other->trend.to_ns > one->trend.from_ns && other->trend.from_ns < one->trend.to_ns)
            count_add(&rate, other->rate);
    return rate;
}

/* Returns the time at stake. */
static uint64_t add_forecast(struct buffer *text, const struct ais_profile *profile,
                             const struct ais_memory *memory, uint64_t rate)
{
    const struct ais_process *process = process_of(profile, memory->process);

    if (memory->oom_killed)
        return age_ns(process) / 2;
    if (!*memory->limit || memory->room_bytes == AIS_UNKNOWN || !rate)
        return 0;

    double seconds = (double)memory->room_bytes / (double)rate;
    uint64_t left_ns = seconds < 1e9 ? (uint64_t)(seconds * (double)SECOND) : AIS_UNKNOWN;
    bool runs = process->state == AIS_RUNNING;

    buffer_add_text(text, runs ? " At this rate " : " Had it gone on, ");
    memory_add_limit(text, memory);
    buffer_format(text, runs ? " will be met in about %s." : " would have been met %s later.",
                  ais_duration(left_ns).text);
    return runs && left_ns / NEAR_LIMIT_FACTOR < age_ns(process) ? age_ns(process) : 0;
}

static const char *growth_remedy(const struct ais_profile *profile, const struct grower *grower)
{
    const struct ais_location *place = ais_profile_row(profile, AIS_LOCATIONS, grower->location);

    if (grower->line && grower->line->is_by_arena)
        return memory_arena_remedy;
    if (place && !place->line)
        return "Free what is allocated there once it has been used. If that is a runtime that maps "
               "its own heap, as in Go, Java or Node, its heap profiler shows which objects stay.";
    if (place)
        return "Free what this line allocates once it has been used, or bound the cache or list "
               "that keeps it.";
    if (grower->memory->live_bytes == AIS_UNKNOWN)
        return "Run it with the agent and --memory to see which line holds the memory.";
    return "No sampled line grows with it. Look for earlier reservations that are only now "
           "touched, for an allocator of the program's own, or for fragmentation.";
}

static void diagnose_growth(struct diagnosis *diagnosis, const struct grower *first, size_t count,
                            uint64_t limit_rate)
{
    const struct ais_profile *profile = diagnosis->profile;
    struct buffer text = {0};

    buffer_add_text(&text, first->location ? "The heap of " : "The anonymous memory of ");
    memory_add_process(&text, process_of(profile, first->memory->process));
    buffer_format(&text, " grew by %s over the last %s, to %s", ais_rate(first->rate, SECOND).text,
                  ais_duration(first->trend.to_ns - first->trend.from_ns).text,
                  ais_bytes(first->trend.to_bytes).text);
    if (first->location && first->memory->balance.untouched_bytes > first->trend.to_bytes / 2)
        buffer_add_text(&text, ", mostly reserved but untouched");
    if (first->line) {
        buffer_add_text(&text, "; ");
        memory_add_line(&text, profile, first->line);
        buffer_format(&text, " adds %s",
                      ais_rate((uint64_t)first->line->bytes_per_second, SECOND).text);
    }
    buffer_add_text(&text, ".");
    if (count > 1)
        buffer_format(&text, " %s more process%s in the same way.", ais_count(count - 1).text,
                      count == 2 ? " grows" : "es grow");

    uint64_t stake_ns = add_forecast(&text, profile, first->memory, limit_rate);

    memory_add_finding(diagnosis,
                       (struct ais_finding){"memory-growth",
                                            .remedy = growth_remedy(profile, first),
                                            .location = first->location, .time_ns = stake_ns},
                       &text);
}

void diagnose_memory_growth(struct diagnosis *diagnosis, const struct memory_history *history)
{
    struct ais_profile *profile = diagnosis->profile;
    struct grower *growers = NULL;
    size_t count = 0;

    for (ais_id id = ais_profile_count(profile, AIS_MEMORY); id; id--) {
        struct grower grower = {ais_profile_row(profile, AIS_MEMORY, id)};

        if (!find_growth(history, &grower))
            continue;
        if (array_grow(&growers, count, sizeof(grower)))
            growers[count++] = grower;
        else
            profile_out_of_memory(profile);
    }
    if (count)
        qsort(growers, count, sizeof(*growers), by_kind_and_rate);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_kinds(&growers[first], &growers[end]) == 0)
            end++;
        diagnose_growth(diagnosis, &growers[first], end - first,
                        rate_under_limit(profile, &growers[first], growers, count));
    }
    free(growers);
}
