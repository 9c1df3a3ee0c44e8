/* A process that the kernel killed for memory. */
#include "analysis/memory_findings.h"

enum {
    NAMED_LINES = 3,
    NEIGHBOURS_PARTS = 10, /* the others are named from one such part of the victim's memory */
};

static bool holds_more(const struct ais_memory_line *a, const struct ais_memory_line *b)
{
    return a->live_bytes != b->live_bytes ? a->live_bytes > b->live_bytes : a->stack < b->stack;
}

/* The line that holds most, of those that hold less than `above`, which may be NULL. */
static const struct ais_memory_line *next_holder(const struct ais_profile *profile, ais_id process,
                                                 const struct ais_memory_line *above)
{
    const struct ais_memory_line *best = NULL, *line;

    for (ais_id place = 0; (line = memory_line_of(profile, process, place)); place++)
        if (line->live_bytes && (!above || holds_more(above, line)) &&
            (!best || holds_more(line, best)))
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
    if (!largest || bytes < own_bytes(victim) / NEIGHBOURS_PARTS)
        return;
    buffer_format(text, " %s other process%s of the job had %s when last seen, the most in ",
                  ais_count(count).text, count == 1 ? "" : "es", ais_bytes(bytes).text);
    memory_add_process(text, process_of(profile, largest->process));

    const struct ais_memory_line *line = memory_largest_at_peak(profile, largest->process);

    if (line) {
        buffer_add_text(text, ", from ");
        memory_add_line(text, profile, line);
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
    const struct ais_memory_line *grower = memory_fastest_grower(profile, memory->process);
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
        return memory_arena_remedy;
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
    memory_add_process(&text, process);
    buffer_add_text(&text, " for lack of memory, ");
    if (*memory->limit) {
        buffer_add_text(&text, "at ");
        memory_add_limit(&text, memory);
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
        memory_add_line(&text, profile, line);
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
    memory_add_finding(diagnosis,
                       (struct ais_finding){"out-of-memory", .remedy = kill_remedy(memory, blamed),
                                            .location = blamed ? blamed->location : 0,
                                            .time_ns = ais_profile_totals(profile)->elapsed_ns},
                       &text);
}

void diagnose_memory_kills(struct diagnosis *diagnosis)
{
    const struct ais_profile *profile = diagnosis->profile;
    unsigned kills = 0;

    for (ais_id id = 1; id <= ais_profile_count(profile, AIS_MEMORY); id++) {
        const struct ais_memory *memory = ais_profile_row(profile, AIS_MEMORY, id);

        if (memory->oom_killed && kills++ < MOST_OF_ONE_SORT)
            diagnose_kill(diagnosis, memory);
    }
}
