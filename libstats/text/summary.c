/* The head of the report: what ran, how it ended, and where its threads' time went. */
#include "text/sections.h"
#include "view/outcome.h"

enum {
    PIPED_COMMAND_COLUMNS = 400,
};

static const char *cut_words(struct page *page, const struct ais_run *run)
{
    const struct ais_totals *totals = page->totals;
    uint64_t from_ns = totals->start_ns - totals->origin_ns;

    return page_format(page, "%s%s of the run, between %s and %s, by estimate",
                       *run->phase ? page_format(page, "Phase %s: ", run->phase) : "",
                       ais_duration(totals->elapsed_ns).text,
                       from_ns ? page_instant(page, from_ns) : "its start",
                       page_instant(page, from_ns + totals_span_ns(totals)));
}

static const char *outcome_words(struct page *page, const struct ais_process *first)
{
    const struct ais_run *run =
        view_count(page->view, AIS_RUNS) ? view_row(page->view, AIS_RUNS, 0) : NULL;
    struct ais_words elapsed = ais_duration(page->totals->elapsed_ns);

    if (run && count_or_zero(run->origin_ns))
        return cut_words(page, run);
    if (view_is_merged(page->view))
        return page_format(page, "%s runs merged, spanning %s",
                           ais_count(view_peers(page->view)).text, elapsed.text);
    if (run && run->window)
        return page_format(page, "A window of %s; the process is %s", elapsed.text,
                           first->state == AIS_RUNNING ? "running" : "over");
    if (first->state == AIS_GONE)
        return page_format(page, "Gone, status unknown, after %s", elapsed.text);

    const char *state = page_format(page, "%s", outcome_of(first).text);

    return page_format(
        page, "%c%s %s %s%s", state[0] - 'a' + 'A', state + 1,
        first->state == AIS_RUNNING ? "for" : "after", elapsed.text,
        page->view->launchers
            ? page_format(page, ", with %s", page_counted(page, page->view->ranks, "rank"))
            : "");
}

/* A process that was there before the reader has its whole life's counts, but not its samples. */
static void write_outside_note(struct page *page)
{
    uint64_t watched_ns = page->totals->watched_ns;
    bool is_partial = watched_ns < page->totals->elapsed_ns / 100 * 99;

    page_paragraph(page, WARNING, 2,
                   "This is an outside view, taken without the agent: times are estimates%s, and "
                   "calls and bytes per file are unknown.",
                   is_partial ? page_format(page, " for the %s in which it was watched",
                                            ais_duration(watched_ns).text)
                              : "");
}

void write_summary(struct page *page)
{
    const struct ais_totals *totals = page->totals;
    uint64_t peak = totals->usage.peak_resident_bytes;
    unsigned columns = page->view->options.columns;
    ais_id processes = view_count(page->view, AIS_PROCESSES);

    if (!processes) {
        page_paragraph(page, PLAIN, 0, "No process was measured.");
        return;
    }

    const struct ais_process *first = view_row(page->view, AIS_PROCESSES, 0);
    const struct ais_run *run = ais_profile_row(page->profile, AIS_RUNS, first->run);

    page_write(page, BOLD, run && *run->command ? run->command : first->command,
               columns ? columns : PIPED_COMMAND_COLUMNS);
    output_char(page->output, '\n');
    page_paragraph(page, PLAIN, 2, "%s. CPU %s (user %s, system %s). Peak memory %s%s.",
                   outcome_words(page, first), ais_duration(totals->cpu_ns).text,
                   ais_duration(totals->usage.user_ns).text,
                   ais_duration(totals->usage.system_ns).text,
                   peak == AIS_UNKNOWN ? "unknown" : ais_bytes(peak).text,
                   peak != AIS_UNKNOWN && processes > 1 ? " (largest process)" : "");
    page_sentences(page, WARNING, "", outcome_add_failures);
    write_thread_time(page);
    if (totals->outside)
        write_outside_note(page);
}
