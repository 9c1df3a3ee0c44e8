/* The text report: the answers first, then the evidence, then what was not measured. */
#include <errno.h>

#include "format/formats.h"
#include "text/sections.h"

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

void text_write(struct output *output, const struct view *view)
{
    struct page page = {output, view, view->profile, view->totals};

    if (survey_open(&page.survey, view->profile)) {
        for (size_t i = 0; i < sizeof(sections) / sizeof(sections[0]); i++)
            sections[i](&page);
    } else {
        output_fail(output, ENOMEM);
    }
    survey_close(&page.survey);
    page_close(&page);
}
