/* The head of the report: what ran, how it ended, and where its threads' time went. */
#include <string.h>

#include "text/sections.h"
#include "view/outcome.h"

enum {
    PIPED_COMMAND_COLUMNS = 400,
};

static const char *outcome_words(struct page *page, const struct ais_process *first)
{
    const struct ais_run *run =
        view_count(page->view, AIS_RUNS) ? view_row(page->view, AIS_RUNS, 0) : NULL;
    struct ais_words elapsed = ais_duration(page->totals->elapsed_ns);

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

static bool has_bypassed_calls(const struct ais_profile *profile)
{
    for (ais_id id = ais_profile_count(profile, AIS_GAPS); id; id--) {
        const char *gap = ((const struct ais_gap *)ais_profile_row(profile, AIS_GAPS, id))->id;

        if (strcmp(gap, "unseen-calls") == 0 || strcmp(gap, "unseen-reads") == 0 ||
            strcmp(gap, "unseen-writes") == 0)
            return true;
    }
    return false;
}

static void write_thread_time(struct page *page)
{
    struct time_split sum = {0};
    uint64_t storage_ns = 0, threads = 0;

    for (ais_id id = ais_profile_count(page->profile, AIS_PROCESSES); id; id--) {
        const struct ais_process *process = ais_profile_row(page->profile, AIS_PROCESSES, id);
        struct time_split split = process_time(process);

        if (process->outside)
            continue;
        count_add(&sum.cpu_ns, split.cpu_ns);
        count_add(&sum.io_ns, split.io_ns);
        count_add(&sum.other_ns, split.other_ns);
        count_add(&storage_ns, process->storage_wait_ns);
        count_add(&threads, process->threads);
    }

    uint64_t whole_ns = count_sum(count_sum(sum.cpu_ns, sum.io_ns), sum.other_ns);
    uint64_t channel_ns = count_difference(sum.io_ns, storage_ns);
    const char *channels =
        channel_ns < whole_ns / 200
            ? ""
            : page_format(page, "%s in other I/O, ", page_share(page, channel_ns, whole_ns));
    bool bypassed = has_bypassed_calls(page->profile);
    const char *files = bypassed && storage_ns <= whole_ns / 100
                            ? ""
                            : page_format(page, "%s%s in file I/O, ", bypassed ? "at least " : "",
                                          page_share(page, storage_ns, whole_ns));

    if (whole_ns && threads)
        page_paragraph(page, PLAIN, 2, "%s spent %s%s: %s computing, %s%s%s %s.",
                       page_counted(page, threads, "thread"), ais_duration(whole_ns).text,
                       threads == 1 ? "" : " in total", page_share(page, sum.cpu_ns, whole_ns),
                       files, channels, page_share(page, sum.other_ns, whole_ns),
                       bypassed ? "idle, waiting or in I/O that was not seen" : "idle or waiting");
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
        page_paragraph(
            page, WARNING, 2,
            "This is an outside view, taken without the agent: I/O per file is unknown.");
}
