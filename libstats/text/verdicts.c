/* What to fix, what is hanging, and what was not measured. */
#include <string.h>

#include "text/sections.h"
#include "text/table.h"

enum {
    USUAL_FINDINGS = 4,
    USUAL_CALLS = 8,
    GAPS_OF_ONE_SORT = 3,
};

void write_findings(struct page *page)
{
    ais_id count = view_top(page->view, AIS_FINDINGS, USUAL_FINDINGS);

    if (count)
        page_heading(page, "Findings",
                     page_shown(page, count, view_count(page->view, AIS_FINDINGS)));
    for (ais_id place = 0; place < count; place++) {
        const struct ais_finding *finding = view_row(page->view, AIS_FINDINGS, place);

        page_paragraph(page, WARNING, 5, "  %u. %s, %s at stake%s%s", place + 1, finding->id,
                       ais_duration(finding->time_ns).text, finding->location ? ", in " : "",
                       finding->location ? site_words(page, finding->location) : "");
        page_paragraph(page, PLAIN, 5, "     %s", finding->message);
        if (!strstr(finding->message, finding->path))
            page_paragraph(page, PLAIN, 5, "     Above all on %s", finding->path);
        page_paragraph(page, PLAIN, 5, "     %s", finding->remedy);
    }
}

void write_calls(struct page *page)
{
    static const struct heading headings[] = {
        {"for"}, {"pid"}, {"tid"}, {"call", NAME}, {"from", NAME | OPTIONAL}, {"path", NAME}, {0}};
    struct table table = table_begin(page, headings);
    ais_id count = view_top(page->view, AIS_CALLS, USUAL_CALLS);

    for (ais_id place = 0; place < count; place++) {
        const struct ais_call *call = view_row(page->view, AIS_CALLS, place);
        const struct ais_process *process =
            ais_profile_row(page->profile, AIS_PROCESSES, call->process);
        const struct ais_file *file = ais_profile_row(page->profile, AIS_FILES, call->file);
        ais_id site = page->survey.sites[call->stack].location;

        table_row(
            &table, ais_duration(call->elapsed_ns).text,
            page_format(page, "%d", process ? process->pid : 0), page_format(page, "%d", call->tid),
            ais_op_name(call->op), site ? site_words(page, site) : "",
            file ? file->path : page_format(page, "[%s]", ais_interface_name(call->interface)));
    }
    table_end(&table, "Calls in flight",
              page_shown(page, count, view_count(page->view, AIS_CALLS)));
}

static const struct ais_gap *gap_at(const struct page *page, ais_id place)
{
    return view_row(page->view, AIS_GAPS, place);
}

static void write_gaps_like(struct page *page, ais_id first)
{
    const char *id = gap_at(page, first)->id;
    unsigned alike = 0, shown = page_rows(page, GAPS_OF_ONE_SORT);

    for (ais_id place = first; place < view_count(page->view, AIS_GAPS); place++) {
        const struct ais_gap *gap = gap_at(page, place);

        if (gap->id == id && ++alike <= shown)
            page_paragraph(page, PLAIN, 4, "  %s%s: %s", id,
                           gap->count > 1 ? page_format(page, " (%s)", ais_count(gap->count).text)
                                          : "",
                           gap->message);
    }
    if (alike > shown)
        page_paragraph(page, PLAIN, 4, "  %s: and %u more, which --top or JSON shows.", id,
                       alike - shown);
}

void write_gaps(struct page *page)
{
    ais_id count = view_count(page->view, AIS_GAPS);

    if (count)
        page_heading(page, "Gaps", "not measured");
    for (ais_id place = 0; place < count; place++) {
        ais_id first = 0;

        while (gap_at(page, first)->id != gap_at(page, place)->id)
            first++;
        if (first == place)
            write_gaps_like(page, place);
    }
}
