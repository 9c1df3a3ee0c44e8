/* A process that the kernel killed for memory, and memory that keeps growing. */
#include "analysis/memory.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/paths.h"
#include "base/array.h"
#include "base/buffer.h"
#include "base/clocks.h"

enum {
    NAMED_LINES = 3,
    LEAST_GROWTH_BYTES = 16 << 20,
    /* A process that came to a good end had room for what it needed. */
    LEAST_GROWTH_BYTES_IF_EXITED = 64 << 20,
    GROWTH_PARTS = 20, /* growth counts from one such part of what was there */
    COPIED_PARTS = 10, /* and copying from one such part of a worker's memory */
    /* The work so far is at stake if the limit is no more than so many times as far away. */
    NEAR_LIMIT_FACTOR = 10,
};

static const char arena_remedy[] = "This line needed more room for Python's small objects, but "
                                   "another may be what keeps them. Run "
                                   "it with PYTHONMALLOC=malloc to see which.";

static const struct ais_process *process_of(const struct ais_profile *profile, ais_id id)
{
    return ais_profile_row(profile, AIS_PROCESSES, id);
}

static uint64_t age_ns(const struct ais_process *process)
{
    return count_or_zero(count_difference(process->end_ns, process->start_ns));
}

static void add_process(struct buffer *text, const struct ais_process *process)
{
    buffer_format(text, "process %d (%s", process->pid, base_name(process->executable));
    if (process->rank >= 0)
        buffer_format(text, ", rank %d", process->rank);
    buffer_add_text(text, ")");
}

static void add_limit(struct buffer *text, const struct ais_memory *memory)
{
    if (strcmp(memory->limit, LIMIT_OF_MACHINE) == 0)
        buffer_format(text, "the machine's %s", ais_bytes(memory->limit_bytes).text);
    else
        buffer_format(text, "the %s limit of cgroup %s", ais_bytes(memory->limit_bytes).text,
                      memory->limit);
}

static void add_place(struct buffer *text, const struct ais_profile *profile, ais_id id)
{
    const struct ais_location *location = ais_profile_row(profile, AIS_LOCATIONS, id);
    const struct ais_function *function = location_function(profile, id);

    buffer_add_text(text, function ? function->name : "[unknown]");
    if (function && location->line)
        buffer_format(text, " (%s:%u)", base_name(location->source), location->line);
}

static void add_line(struct buffer *text, const struct ais_profile *profile,
                     const struct ais_memory_line *line)
{
    add_place(text, profile, line->location);
    if (line->is_part) {
        buffer_add_text(text, " for ");
        add_place(text, profile, line->caller);
    }
}

static void finish(struct diagnosis *diagnosis, struct ais_finding finding, struct buffer *text)
{
    finding.message = profile_text(diagnosis->profile, buffer_text(text));
    finding.path = "";
    diagnosis_add(diagnosis, finding);
    if (!buffer_free(text))
        profile_out_of_memory(diagnosis->profile);
}

/* A process's rows of AIS_MEMORY_LINES, which are in the order of the processes. */
static const struct ais_memory_line *line_of(const struct ais_profile *profile, ais_id process,
                                             ais_id place)
{
    ais_id low = 1, high = ais_profile_count(profile, AIS_MEMORY_LINES) + 1;
    const struct ais_memory_line *line;

    while (low < high) {
        ais_id middle = low + (high - low) / 2;

        line = ais_profile_row(profile, AIS_MEMORY_LINES, middle);
        *(line->process < process ? &low : &high) = middle + (line->process < process);
    }
    line = ais_profile_row(profile, AIS_MEMORY_LINES, low + place);
    return line && line->process == process ? line : NULL;
}

static bool holds_more(const struct ais_memory_line *a, const struct ais_memory_line *b)
{
    return a->live_bytes != b->live_bytes ? a->live_bytes > b->live_bytes : a->stack < b->stack;
}

/* The line that holds most, of those that hold less than `above`, which may be NULL. */
static const struct ais_memory_line *next_holder(const struct ais_profile *profile, ais_id process,
                                                 const struct ais_memory_line *above)
{
    const struct ais_memory_line *best = NULL, *line;

    for (ais_id place = 0; (line = line_of(profile, process, place)); place++)
        if (line->live_bytes && (!above || holds_more(above, line)) &&
            (!best || holds_more(line, best)))
            best = line;
    return best;
}

static const struct ais_memory_line *fastest_grower(const struct ais_profile *profile,
                                                    ais_id process)
{
    const struct ais_memory_line *best = NULL, *line;

    for (ais_id place = 0; (line = line_of(profile, process, place)); place++)
        if (line->bytes_per_second > (best ? best->bytes_per_second : 0))
            best = line;
    return best;
}

static const struct ais_memory_line *largest_at_peak(const struct ais_profile *profile,
                                                     ais_id process)
{
    const struct ais_memory_line *best = NULL, *line;

    for (ais_id place = 0; (line = line_of(profile, process, place)); place++)
        if (line->peak_bytes > (best ? best->peak_bytes : 0))
            best = line;
    return best;
}

static uint64_t own_bytes(const struct ais_memory *memory)
{
    uint64_t live = count_difference(memory->live_bytes, count_or_zero(memory->inherited_bytes));

    if (memory->private_bytes != AIS_UNKNOWN)
        return memory->private_bytes;
    return count_or_zero(
        memory->latest.anonymous_bytes != AIS_UNKNOWN ? memory->latest.anonymous_bytes : live);
}

/* The kernel kills the largest process, which need not be the one that took the memory. */
static void add_neighbours(struct buffer *text, const struct ais_profile *profile,
                           const struct ais_memory *victim)
{
    const struct ais_process *killed = process_of(profile, victim->process);
    const struct ais_memory *largest = NULL;
    uint64_t count = 0, bytes = 0;

    for (ais_id id = ais_profile_count(profile, AIS_MEMORY); id; id--) {
        const struct ais_memory *other = ais_profile_row(profile, AIS_MEMORY, id);
        const struct ais_process *process = process_of(profile, other->process);

        if (other == victim || process->run != killed->run || process->start_ns > killed->end_ns ||
            process->end_ns < killed->end_ns)
            continue;
        count++;
        count_add(&bytes, own_bytes(other));
        largest = !largest || own_bytes(other) > own_bytes(largest) ? other : largest;
    }
    if (!largest || bytes < own_bytes(victim) / COPIED_PARTS)
        return;
    buffer_format(text, " %s other process%s of the job had %s when last seen, the most in ",
                  ais_count(count).text, count == 1 ? "" : "es", ais_bytes(bytes).text);
    add_process(text, process_of(profile, largest->process));

    const struct ais_memory_line *line = largest_at_peak(profile, largest->process);

    if (line) {
        buffer_add_text(text, ", from ");
        add_line(text, profile, line);
    }
    buffer_add_text(text, ".");
}

/*
 * Which lines' pages are untouched is not known. One that was growing is the best guess; then those
 * of a possible size, if they explain what is resident; then a block that was being filled.
 */
static const struct ais_memory_line *toucher_of(const struct ais_profile *profile,
                                                const struct ais_memory *memory)
{
    const struct ais_memory_line *grower = fastest_grower(profile, memory->process);
    const struct ais_memory_line *possible = NULL, *oversized = NULL, *line = NULL;
    uint64_t possible_bytes = 0, oversized_count = 0;

    while ((line = next_holder(profile, memory->process, line))) {
        if (line->is_mostly_untouched) {
            oversized = line;
            oversized_count++;
        } else {
            possible = possible ?: line;
            count_add(&possible_bytes, line->live_bytes);
        }
    }
    if (grower && !grower->is_mostly_untouched)
        return grower;
    if (oversized && possible_bytes >= memory->balance.resident_bytes / 2)
        return possible;
    return grower ?: oversized_count == 1 ? oversized : NULL;
}

static const char *kill_remedy(const struct ais_memory *memory,
                               const struct ais_memory_line *blamed)
{
    if (memory->live_bytes == AIS_UNKNOWN)
        return "Run it with the agent and --memory to see which line holds the memory, or ask for "
               "more.";
    if (blamed && blamed->is_by_arena)
        return arena_remedy;
    return "Hold less at a time, run fewer processes, or ask for more memory.";
}

static void diagnose_kill(struct diagnosis *diagnosis, const struct ais_memory *memory)
{
    struct ais_profile *profile = diagnosis->profile;
    const struct ais_process *process = process_of(profile, memory->process);
    const struct ais_memory_line *top = next_holder(profile, memory->process, NULL), *line = top;
    bool is_largely_untouched = top && memory->balance.untouched_bytes > top->live_bytes / 2;
    const struct ais_memory_line *blamed = is_largely_untouched ? toucher_of(profile, memory) : top;
    uint64_t least = top ? memory_scale(profile, memory->process, top->live_bytes) / 20 : 0;
    struct buffer text = {0};

    buffer_add_text(&text, "The kernel killed ");
    add_process(&text, process);
    buffer_add_text(&text, " for lack of memory, ");
    if (*memory->limit) {
        buffer_add_text(&text, "at ");
        add_limit(&text, memory);
    } else {
        buffer_add_text(&text, "at a limit that could not be seen");
    }
    buffer_add_text(&text, ".");
    if (count_or_zero(memory->live_bytes))
        buffer_format(&text, " Its heap held %s", ais_bytes(memory->live_bytes).text);
    else if (process->usage.peak_resident_bytes != AIS_UNKNOWN)
        buffer_format(&text, " It had %s resident",
                      ais_bytes(process->usage.peak_resident_bytes).text);
    for (unsigned i = 0; line && i < NAMED_LINES && line->live_bytes >= least; i++) {
        buffer_format(&text, "%s %s from ", i ? "," : ":", ais_bytes(line->live_bytes).text);
        add_line(&text, profile, line);
        line = next_holder(profile, memory->process, line);
    }
    if (is_largely_untouched)
        buffer_format(&text, "; %s was reserved but untouched",
                      ais_bytes(memory->balance.untouched_bytes).text);
    if (count_or_zero(memory->inherited_bytes) >= LEAST_GROWTH_BYTES)
        buffer_format(&text, "; %s was inherited", ais_bytes(memory->inherited_bytes).text);
    if (text.length && text.bytes[text.length - 1] != '.')
        buffer_add_text(&text, ".");
    add_neighbours(&text, profile, memory);
    finish(diagnosis,
           (struct ais_finding){"out-of-memory", .remedy = kill_remedy(memory, blamed),
                                .location = blamed ? blamed->location : 0,
                                .time_ns = ais_profile_totals(profile)->elapsed_ns},
           &text);
}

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
    const struct ais_memory_line *line = fastest_grower(profile, id);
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
    add_limit(text, memory);
    buffer_format(text, runs ? " will be met in about %s." : " would have been met %s later.",
                  ais_duration(left_ns).text);
    return runs && left_ns / NEAR_LIMIT_FACTOR < age_ns(process) ? age_ns(process) : 0;
}

static const char *growth_remedy(const struct ais_profile *profile, const struct grower *grower)
{
    const struct ais_location *place = ais_profile_row(profile, AIS_LOCATIONS, grower->location);

    if (grower->line && grower->line->is_by_arena)
        return arena_remedy;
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
    add_process(&text, process_of(profile, first->memory->process));
    buffer_format(&text, " grew by %s over the last %s, to %s", ais_rate(first->rate, SECOND).text,
                  ais_duration(first->trend.to_ns - first->trend.from_ns).text,
                  ais_bytes(first->trend.to_bytes).text);
    if (first->location && first->memory->balance.untouched_bytes > first->trend.to_bytes / 2)
        buffer_add_text(&text, ", mostly reserved but untouched");
    if (first->line) {
        buffer_add_text(&text, "; ");
        add_line(&text, profile, first->line);
        buffer_format(&text, " adds %s",
                      ais_rate((uint64_t)first->line->bytes_per_second, SECOND).text);
    }
    buffer_add_text(&text, ".");
    if (count > 1)
        buffer_format(&text, " %s more process%s in the same way.", ais_count(count - 1).text,
                      count == 2 ? " grows" : "es grow");

    uint64_t stake_ns = add_forecast(&text, profile, first->memory, limit_rate);

    finish(diagnosis,
           (struct ais_finding){"memory-growth", .remedy = growth_remedy(profile, first),
                                .location = first->location, .time_ns = stake_ns},
           &text);
}

static void diagnose_growers(struct diagnosis *diagnosis, const struct memory_history *history)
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

/* The workers of one parent that have copied much of what they inherited. */
struct copiers {
    const struct ais_memory *most;
    uint64_t count;
    uint64_t bytes;
    uint64_t rate;
};

static bool copies_much(const struct ais_memory *memory)
{
    return count_or_zero(memory->copied_bytes) >= LEAST_GROWTH_BYTES &&
           memory->copied_bytes >= count_or_zero(memory->latest.anonymous_bytes) / COPIED_PARTS;
}

/* Over the later half of its points. */
static uint64_t copying_rate(const struct memory_history *history, ais_id process)
{
    struct memory_series series = memory_kernel_series(history, process);

    if (series.end - series.first < 2)
        return 0;

    const struct ais_memory_point *from = series.first[(series.end - series.first - 1) / 2];
    const struct ais_memory_point *to = series.end[-1];
    int64_t rate = trend_rate(&(struct trend){from->time_ns, to->time_ns}, from->copied_bytes,
                              count_or_zero(to->copied_bytes));

    return rate >= 1 << 20 ? (uint64_t)rate : 0;
}

static bool computes_in(const struct survey *survey, const struct ais_sample *sample,
                        const void *process)
{
    (void)survey;
    return sample->process == *(const ais_id *)process && !sample->op && !sample->cause;
}

static void diagnose_copiers(struct diagnosis *diagnosis, ais_id parent,
                             const struct copiers *copiers)
{
    const struct ais_profile *profile = diagnosis->profile;
    const struct ais_memory_line *origin = largest_at_peak(profile, parent);
    struct buffer text = {0};

    buffer_format(&text, "%s forked worker%s grew by copy-on-write, not by allocating: ",
                  ais_count(copiers->count).text, copiers->count == 1 ? "" : "s");
    buffer_format(&text, "at least %s of inherited pages became private",
                  ais_bytes(copiers->bytes).text);
    if (copiers->rate)
        buffer_format(&text, ", lately at %s", ais_rate(copiers->rate, SECOND).text);
    buffer_format(&text, "; %s in ", ais_bytes(copiers->most->copied_bytes).text);
    add_process(&text, process_of(profile, copiers->most->process));
    buffer_add_text(&text, ".");
    if (origin) {
        buffer_format(&text, " The parent held %s from ", ais_bytes(origin->peak_bytes).text);
        add_line(&text, profile, origin);
        buffer_add_text(&text, ".");
    }
    finish(diagnosis,
           (struct ais_finding){
               "memory-growth",
               .remedy = "Keep shared data where the workers only read it. In Python a read "
                         "writes a reference count, so use NumPy or Arrow arrays, not lists or "
                         "dicts of objects.",
               .location = diagnosis_site(diagnosis, computes_in, &copiers->most->process)},
           &text);
}

/* A loader forks new workers for each epoch, so only those that lived together add up. */
static void diagnose_copying(struct diagnosis *diagnosis, const struct memory_history *history)
{
    const struct ais_profile *profile = diagnosis->profile;
    struct copiers copiers = {0};

    for (ais_id id = ais_profile_count(profile, AIS_MEMORY); id; id--) {
        const struct ais_memory *memory = ais_profile_row(profile, AIS_MEMORY, id);

        if (copies_much(memory) &&
            (!copiers.most || memory->copied_bytes > copiers.most->copied_bytes))
            copiers.most = memory;
    }
    if (!copiers.most)
        return;

    const struct ais_process *most = process_of(profile, copiers.most->process);
    uint64_t midlife_ns = most->start_ns + age_ns(most) / 2;

    for (ais_id id = ais_profile_count(profile, AIS_MEMORY); id; id--) {
        const struct ais_memory *memory = ais_profile_row(profile, AIS_MEMORY, id);
        const struct ais_process *process = process_of(profile, memory->process);

        if (memory != copiers.most &&
            (!copies_much(memory) || process->parent != most->parent ||
             process->start_ns > most->end_ns || process->end_ns < midlife_ns))
            continue;
        copiers.count++;
        count_add(&copiers.bytes, memory->copied_bytes);
        count_add(&copiers.rate, copying_rate(history, memory->process));
    }
    diagnose_copiers(diagnosis, most->parent, &copiers);
}

void diagnose_memory(struct diagnosis *diagnosis)
{
    struct ais_profile *profile = diagnosis->profile;
    struct memory_history history;
    unsigned kills = 0;

    if (memory_history_open(&history, profile)) {
        sum_memory_lines(diagnosis, &history);
        diagnose_growers(diagnosis, &history);
        diagnose_copying(diagnosis, &history);
    } else {
        profile_out_of_memory(profile);
    }
    memory_history_close(&history);
    for (ais_id id = 1; id <= ais_profile_count(profile, AIS_MEMORY); id++) {
        const struct ais_memory *memory = ais_profile_row(profile, AIS_MEMORY, id);

        if (memory->oom_killed && kills++ < MOST_OF_ONE_SORT)
            diagnose_kill(diagnosis, memory);
    }
}
