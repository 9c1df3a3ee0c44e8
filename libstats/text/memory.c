/* The lines that hold most memory, and how their sum differs from the kernel's figure. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/paths.h"
#include "profile/memory.h"
#include "text/sections.h"
#include "text/table.h"

enum {
    USUAL_LINES = 4,
    NOTABLE_BYTES = 128 << 20,
    NOTABLE_PARTS = 50, /* what is less than one such part of the whole is not mentioned */
};

static const struct ais_process *process_of(const struct page *page, const struct ais_memory *row)
{
    return ais_profile_row(page->profile, AIS_PROCESSES, row->process);
}

static uint64_t size_of(const struct page *page, const struct ais_memory *row)
{
    return count_or_zero(process_of(page, row)->usage.peak_resident_bytes);
}

/* One that was killed for memory, or else the largest; or NULL. */
static const struct ais_memory *subject_of(const struct page *page)
{
    const struct ais_memory *best = NULL;

    for (ais_id place = 0; place < view_count(page->view, AIS_MEMORY); place++) {
        const struct ais_memory *row = view_row(page->view, AIS_MEMORY, place);

        if (!best || row->oom_killed > best->oom_killed ||
            (row->oom_killed == best->oom_killed && size_of(page, row) > size_of(page, best)))
            best = row;
    }
    return best;
}

static bool matters(const struct page *page, const struct ais_memory *subject)
{
    uint64_t bytes = count_or_zero(page->totals->tree_peak_bytes) ?: size_of(page, subject);

    for (ais_id place = 0; place < view_count(page->view, AIS_FINDINGS); place++)
        if (strstr(((const struct ais_finding *)view_row(page->view, AIS_FINDINGS, place))->id,
                   "memory"))
            return true;
    if (page->view->options.top && view_count(page->view, AIS_MEMORY_LINES))
        return true;
    /* Memory is the first suspect of a SIGKILL. */
    if (process_of(page, subject)->signal == SIGKILL && bytes >= NOTABLE_BYTES / 4)
        return true;
    return bytes >= NOTABLE_BYTES || bytes >= subject->limit_bytes / 2;
}

static uint64_t magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static const char *rate_words(struct page *page, const struct ais_memory_line *line)
{
    uint64_t rate = magnitude(line->bytes_per_second);

    if ((double)rate * (double)page->totals->elapsed_ns / 1e9 <= (double)line->peak_bytes / 10)
        return "";
    return page_format(page, "%c%s/s", line->bytes_per_second < 0 ? '-' : '+',
                       ais_bytes(rate).text);
}

static const char *change_words(struct page *page, const struct ais_memory_line *line)
{
    const struct ais_process *process =
        ais_profile_row(page->profile, AIS_PROCESSES, line->process);
    const struct ais_run *run = ais_profile_row(page->profile, AIS_RUNS, process->run);

    if (!run || !run->window || !line->growth_bytes)
        return "";
    return page_format(page, "%c%s", line->growth_bytes < 0 ? '-' : '+',
                       ais_bytes(magnitude(line->growth_bytes)).text);
}

static const char *note_words(const struct ais_memory_line *line)
{
    if (line->is_mostly_untouched)
        return "mostly untouched";
    return line->is_by_arena ? "by arena" : "";
}

static void add_line(struct table *table, const struct ais_memory_line *line, ais_id processes)
{
    struct page *page = table->page;
    const struct ais_process *process =
        ais_profile_row(page->profile, AIS_PROCESSES, line->process);

    table_row(table, ais_bytes(line->peak_bytes).text,
              line->live_bytes ? ais_bytes(line->live_bytes).text : "0", change_words(page, line),
              rate_words(page, line), note_words(line),
              view_count(page->view, AIS_PROCESSES) < 2 ? ""
              : processes > 1 ? page_format(page, "%d and %u more", process->pid, processes - 1)
                              : page_format(page, "%d", process->pid),
              site_words(page, line->location), line->caller ? site_words(page, line->caller) : "");
}

static size_t slot_of(const struct ais_memory_line *line)
{
    return line->is_part ? 2 * (size_t)line->caller + 1 : 2 * (size_t)line->location;
}

/* A line is shown once, for the process in which it held most. */
static bool write_holders(struct page *page)
{
    static const struct heading headings[] = {{"at peak"},
                                              {"held"},
                                              {"change", LABEL},
                                              {"lately", LABEL},
                                              {"note", LABEL},
                                              {"pid", LABEL},
                                              {"line", NAME},
                                              {"called from", NAME | LABEL},
                                              {0}};
    ais_id count = view_count(page->view, AIS_MEMORY_LINES);
    ais_id *processes =
        calloc((size_t)ais_profile_count(page->profile, AIS_LOCATIONS) + 1, 2 * sizeof(*processes));
    struct table table = table_begin(page, headings);
    uint64_t least = 0;

    if (!processes) {
        output_fail(page->output, ENOMEM);
        return false;
    }
    for (ais_id place = 0; place < count; place++)
        processes[slot_of(view_row(page->view, AIS_MEMORY_LINES, place))]++;
    for (ais_id place = 0; place < count && table.rows < page_rows(page, USUAL_LINES); place++) {
        const struct ais_memory_line *line = view_row(page->view, AIS_MEMORY_LINES, place);

        if (!place && !page->view->options.top)
            least = memory_scale(page->profile, line->process, line->peak_bytes) / NOTABLE_PARTS;
        if (processes[slot_of(line)] && (line->peak_bytes >= least || line->live_bytes >= least))
            add_line(&table, line, processes[slot_of(line)]);
        processes[slot_of(line)] = 0;
    }
    free(processes);

    bool has_rows = table.rows;

    table_end(&table, "Memory by line", "the sampled heap, at its peak and at the end");
    return has_rows;
}

static const char *difference_words(struct page *page, const struct ais_balance *balance,
                                    bool own_allocator)
{
    const struct {
        uint64_t bytes;
        const char *sign;
        const char *name;
    } parts[] = {
        {balance->untouched_bytes, "less", "reserved but untouched"},
        {balance->swapped_bytes, "less", "swapped out"},
        {balance->file_bytes, "plus", "of file mappings"},
        {balance->shared_bytes, "plus", "of shared memory"},
        {balance->freed_bytes, "plus", "freed but kept in the allocator's free lists"},
        {balance->other_bytes, "plus",
         own_allocator ? "from an allocator that cannot be seen"
         : balance->other_bytes > balance->resident_bytes / 4
             ? "of stacks, static data, free lists or an allocator that cannot be seen"
             : "of stacks, static data and the allocator's overhead"},
    };
    const char *words = "";

    for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++)
        if (parts[i].bytes > balance->resident_bytes / NOTABLE_PARTS)
            words = page_format(page, "%s, %s %s %s", words, parts[i].sign,
                                ais_bytes(parts[i].bytes).text, parts[i].name);
    return words;
}

static const char *balance_words(struct page *page, const struct ais_memory *row)
{
    const struct ais_process *process = process_of(page, row);
    const struct ais_balance *balance = &row->balance;
    const struct ais_resident *seen = &row->largest;
    const char *whose = view_count(page->view, AIS_PROCESSES) < 2
                            ? ""
                            : page_format(page, " in process %d (%s)", process->pid,
                                          base_name(process->executable));

    if (balance->resident_bytes)
        return page_format(page, "Resident%s %s: %s, which is roughly the heap's %s%s.", whose,
                           balance->at_peak                ? "at its peak"
                           : process->state == AIS_RUNNING ? "now"
                                                           : "at its end",
                           ais_bytes(balance->resident_bytes).text,
                           ais_bytes(balance->heap_bytes).text,
                           difference_words(page, balance, row->own_allocator));
    if (row->live_bytes != AIS_UNKNOWN || seen->anonymous_bytes == AIS_UNKNOWN)
        return "";
    return page_format(page,
                       "Resident%s at the largest look: %s anonymous, %s of file mappings, %s of "
                       "shared memory. Its heap was not sampled.",
                       whose, ais_bytes(seen->anonymous_bytes).text,
                       ais_bytes(seen->file_bytes).text, ais_bytes(seen->shared_bytes).text);
}

void write_memory(struct page *page)
{
    const struct ais_memory *subject = subject_of(page);
    uint64_t tree_bytes = count_or_zero(page->totals->tree_peak_bytes);

    if (!subject || !matters(page, subject))
        return;

    const char *balance = balance_words(page, subject);
    bool has_tree = view_count(page->view, AIS_PROCESSES) > 1 &&
                    tree_bytes > count_or_zero(page->totals->usage.peak_resident_bytes);

    if (!write_holders(page) && (*balance || has_tree))
        page_heading(page, "Memory", NULL);
    if (*balance)
        page_paragraph(page, PLAIN, 2, "  %s", balance);
    if (has_tree)
        page_paragraph(page, PLAIN, 2, "  %s reached %s together, with shared pages counted once.",
                       view_is_merged(page->view) ? "The largest run's processes" : "The processes",
                       ais_bytes(tree_bytes).text);
}
