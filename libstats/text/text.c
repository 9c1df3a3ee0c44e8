/* The text report: the answers first, then the evidence, then what was not measured. */
#include <errno.h>

#include "text/sections.h"
#include "text/text.h"

enum {
    SCREEN_LINES = 50,
};

typedef void section_writer(struct page *page);

// clang-format off
static section_writer *const sections[] = {
    write_summary,
    write_elapsed_time,
    write_findings,
    write_calls,
    write_slowest_calls,
    write_bursts,
    write_lines,
    write_memory,
    write_locks,
    write_peers,
    write_gpus,
    write_gpu_storage,
    write_io,
    write_queues,
    write_files,
    write_mounts,
    write_mappings,
    write_open_files,
    write_functions,
    write_counters,
    write_ranks,
    write_processes,
    write_nodes,
    write_threads,
    write_gaps,
};

/* While the report is longer than a screen, these sections are cut to so many rows, in turn. */
static const struct cut {
    section_writer *section;
    unsigned most_rows;
} cuts[] = {
    {write_processes, 6}, {write_functions, 4}, {write_lines, 4}, {write_files, 4},
    {write_gaps, 2}, {write_calls, 4}, {write_mappings, 2}, {write_mounts, 1}, {write_ranks, 6},

    {write_processes, 3}, {write_functions, 3}, {write_lines, 3}, {write_files, 3},
    {write_findings, 3}, {write_io, 3}, {write_gaps, 1}, {write_queues, 2}, {write_open_files, 5},
    {write_locks, 2}, {write_peers, 2}, {write_gpus, 4}, {write_gpu_storage, 4}, {write_counters, 6},

    {write_memory, 2}, {write_slowest_calls, 2}, {write_bursts, 1}, {write_elapsed_time, 4},
    {write_mappings, 1}, {write_calls, 3}, {write_ranks, 4}, {write_io, 2}, {write_findings, 2},
    {write_lines, 2}, {write_files, 2}, {write_functions, 2}, {write_processes, 2},
    {write_locks, 1}, {write_peers, 1}, {write_memory, 1}, {write_findings, 1},
};
// clang-format on

enum {
    SECTIONS = sizeof(sections) / sizeof(sections[0]),
    CUTS = sizeof(cuts) / sizeof(cuts[0]),
};

struct draft {
    const char *text; /* NULL if the section has yet to be written */
    unsigned lines;
};

/* The output has no descriptor, so this fails if the section does not fit its buffer. */
static struct draft draft_of(struct page *page, section_writer *section, unsigned most_rows)
{
    struct output *output = page->output, paper;
    struct draft draft = {0};

    if (output_open(&paper, -1) != AIS_OK)
        return draft;
    page->output = &paper;
    page->most_rows = most_rows;
    section(page);
    page->output = output;
    page->most_rows = 0;
    if (!paper.error) {
        draft.text = page_format(page, "%.*s", (int)(paper.next - paper.buffer), paper.buffer);
        for (const char *at = draft.text; *at; at++)
            draft.lines += *at == '\n';
    }
    paper.next = paper.buffer;
    output_close(&paper);
    return draft;
}

static void cut_to_one_screen(struct page *page, struct draft *drafts)
{
    unsigned lines = 0;

    for (size_t i = 0; i < SECTIONS; i++) {
        /* Whole stacks fit no screen, and are no reason to cut the rest. */
        if (sections[i] != write_threads)
            drafts[i] = draft_of(page, sections[i], 0);
        lines += drafts[i].lines;
    }
    for (const struct cut *cut = cuts; cut < cuts + CUTS && lines > SCREEN_LINES; cut++) {
        size_t i = 0;

        while (sections[i] != cut->section)
            i++;
        lines -= drafts[i].lines;
        drafts[i] = draft_of(page, cut->section, cut->most_rows);
        lines += drafts[i].lines;
    }
}

static void write_sections(struct page *page)
{
    struct draft drafts[SECTIONS] = {0};

    if (!page->view->options.top)
        cut_to_one_screen(page, drafts);
    for (size_t i = 0; i < SECTIONS; i++) {
        if (drafts[i].text)
            output_text(page->output, drafts[i].text);
        else
            sections[i](page);
    }
}

void text_write(struct output *output, const struct view *view)
{
    struct page page = {output, view, view->profile, view->totals};

    if (survey_open(&page.survey, view->profile))
        write_sections(&page);
    else
        output_fail(output, ENOMEM);
    survey_close(&page.survey);
    page_close(&page);
}
