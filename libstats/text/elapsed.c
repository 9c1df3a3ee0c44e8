/* The verdict: where the elapsed time went. */
#include <ais-stats/waits.h>

#include "text/sections.h"

enum {
    USUAL_LINES = 5,
};

static void write_line(struct page *page, const struct ais_verdict_line *line)
{
    page_paragraph(page, line->idle ? DIM : PLAIN, 8, "  %4s  %s",
                   ais_percent(line->time_ns, line->whole_ns).text, line->text);
}

/* Idleness is no cost, so it comes last however long it was. */
void write_elapsed_time(struct page *page)
{
    ais_id count = view_count(page->view, AIS_VERDICT);
    unsigned left = page_rows(page, USUAL_LINES);
    const struct ais_verdict_line *idleness = NULL;

    if (!count)
        return;

    uint64_t whole_ns =
        ((const struct ais_verdict_line *)view_row(page->view, AIS_VERDICT, 0))->whole_ns;

    page_heading(page, page_format(page, "Where the %s went", ais_duration(whole_ns).text),
                 whole_ns < page->totals->elapsed_ns ? "the time that was watched" : NULL);
    for (ais_id place = 0; place < count; place++) {
        const struct ais_verdict_line *line = view_row(page->view, AIS_VERDICT, place);

        if (line->idle) {
            idleness = line;
        } else if (left) {
            write_line(page, line);
            left--;
        }
    }
    if (idleness)
        write_line(page, idleness);
}
