/* The findings about memory, and the phrases that they share. */
#include "analysis/memory_findings.h"

#include <string.h>

#include "analysis/paths.h"

const char memory_arena_remedy[] = "This line needed more room for Python's small objects, but "
                                   "another may be what keeps them. Run "
                                   "it with PYTHONMALLOC=malloc to see which.";

void memory_add_process(struct buffer *text, const struct ais_process *process)
{
    buffer_format(text, "process %d (%s", process->pid, base_name(process->executable));
    if (process->rank >= 0)
        buffer_format(text, ", rank %d", process->rank);
    buffer_add_text(text, ")");
}

void memory_add_limit(struct buffer *text, const struct ais_memory *memory)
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

void memory_add_line(struct buffer *text, const struct ais_profile *profile,
                     const struct ais_memory_line *line)
{
    add_place(text, profile, line->location);
    if (line->is_part) {
        buffer_add_text(text, " for ");
        add_place(text, profile, line->caller);
    }
}

void memory_add_finding(struct diagnosis *diagnosis, struct ais_finding finding,
                        struct buffer *text)
{
    finding.message = profile_text(diagnosis->profile, buffer_text(text));
    finding.path = "";
    diagnosis_add(diagnosis, finding);
    if (!buffer_free(text))
        profile_out_of_memory(diagnosis->profile);
}

const struct ais_memory_line *memory_line_of(const struct ais_profile *profile, ais_id process,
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

const struct ais_memory_line *memory_fastest_grower(const struct ais_profile *profile,
                                                    ais_id process)
{
    const struct ais_memory_line *best = NULL, *line;

    for (ais_id place = 0; (line = memory_line_of(profile, process, place)); place++)
        if (line->bytes_per_second > (best ? best->bytes_per_second : 0))
            best = line;
    return best;
}

const struct ais_memory_line *memory_largest_at_peak(const struct ais_profile *profile,
                                                     ais_id process)
{
    const struct ais_memory_line *best = NULL, *line;

    for (ais_id place = 0; (line = memory_line_of(profile, process, place)); place++)
        if (line->peak_bytes > (best ? best->peak_bytes : 0))
            best = line;
    return best;
}

void diagnose_memory(struct diagnosis *diagnosis)
{
    struct ais_profile *profile = diagnosis->profile;
    struct memory_history history;

    if (memory_history_open(&history, profile)) {
        sum_memory_lines(diagnosis, &history);
        diagnose_memory_growth(diagnosis, &history);
        diagnose_memory_copying(diagnosis, &history);
    } else {
        profile_out_of_memory(profile);
    }
    memory_history_close(&history);
    diagnose_memory_kills(diagnosis);
}
