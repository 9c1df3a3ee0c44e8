/* The text report: the answers first, then the evidence, then what was not measured. */
#include <errno.h>

#include "format/formats.h"
#include "text/sections.h"

enum {
    SCREEN_LINES = 50,
    FEWER_ROWS = 4,
    FEWEST_ROWS = 3,
};

// clang-format off
static void (*const sections[])(struct page *) = {
    write_summary,
    write_workers,
    write_findings,
    write_calls,
    write_lines,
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
    write_gaps,
};
// clang-format on

static void write_sections(struct page *page)
{
    for (size_t i = 0; i < sizeof(sections) / sizeof(sections[0]); i++)
        sections[i](page);
}

/* Writes a draft that never leaves its buffer, and copies it if it fits a screen. */
static bool write_if_short(struct page *page)
{
    struct output *output = page->output, draft;
    unsigned lines = 0;

    if (output_open(&draft, -1) != AIS_OK)
        return false;
    page->output = &draft;
    write_sections(page);
    page->output = output;
    for (const char *at = draft.buffer; at < draft.next; at++)
        lines += *at == '\n';

    bool fits = !draft.error && lines <= SCREEN_LINES;

    if (fits)
        output_bytes(output, draft.buffer, draft.next - draft.buffer);
    draft.next = draft.buffer;
    output_close(&draft);
    return fits;
}

static void write_one_screen(struct page *page)
{
    if (write_if_short(page))
        return;
    page->most_rows = FEWER_ROWS;
    if (write_if_short(page))
        return;
    page->most_rows = FEWEST_ROWS;
    write_sections(page);
}

void text_write(struct output *output, const struct view *view)
{
    struct page page = {output, view, view->profile, view->totals};

    if (!survey_open(&page.survey, view->profile))
        output_fail(output, ENOMEM);
    else if (view->options.top)
        write_sections(&page);
    else
        write_one_screen(&page);
    survey_close(&page.survey);
    page_close(&page);
}
