/* Single calls that were slow enough to be noticed, with when they began. */
#include <ais-stats/log.h>

#include "rprof/log.h"
#include "text/sections.h"
#include "text/table.h"

enum {
    USUAL_CALLS = 3,
    SHORTEST_NS = 10 * 1000 * 1000,
    /* A call is worth a line from this length, or from this part of a shorter run. */
    NOTABLE_NS = 100 * 1000 * 1000,
    NOTABLE_PARTS = 50,
};

static bool is_notable(const struct page *page, const struct ais_slow_call *call)
{
    const struct ais_process *process =
        ais_profile_row(page->profile, AIS_PROCESSES, call->process);
    struct ais_sample like = {call->process, .file = call->file, .cause = call->cause,
                              .object = call->object, .side_thread = call->tid != process->pid};

    if (call->time_ns < SHORTEST_NS || rprof_cause_is_passive(call->cause) ||
        sample_is_idle(&page->survey, &like))
        return false;
    return call->time_ns >= NOTABLE_NS || call->time_ns >= page->totals->elapsed_ns / NOTABLE_PARTS;
}

static void add_call(struct table *table, const struct ais_slow_call *call)
{
    struct page *page = table->page;
    const struct ais_file *file = ais_profile_row(page->profile, AIS_FILES, call->file);
    ais_id site = page->survey.sites[call->stack].location;

    table_row(table, ais_duration(call->time_ns).text,
              page_instant(page, count_difference(call->start_ns, page->totals->origin_ns)),
              page_rank(page, ais_profile_row(page->profile, AIS_PROCESSES, call->process)),
              call->op == AIS_OP_WAIT ? ais_time_cause_name(call->cause) : ais_op_name(call->op),
              site ? site_words(page, site) : "",
              file && !*call->object ? file->path : call->object);
}

/* Unless --top asks for more, only the slowest of each sort: many alike are no spike. */
void write_slowest_calls(struct page *page)
{
    static const struct heading headings[] = {{"took"},
                                              {"at"},
                                              {"rank", LABEL},
                                              {"call", NAME},
                                              {"called from", NAME | OPTIONAL},
                                              {"on", NAME | OPTIONAL},
                                              {0}};
    struct table table = table_begin(page, headings);
    bool shown[AIS_OP_WAIT + 1][AIS_TIME_UNKNOWN + 1] = {0};

    for (ais_id place = 0; place < view_count(page->view, AIS_SLOWEST_CALLS) &&
                           table.rows < page_rows(page, USUAL_CALLS);
         place++) {
        const struct ais_slow_call *call = view_row(page->view, AIS_SLOWEST_CALLS, place);

        if (!is_notable(page, call) || (shown[call->op][call->cause] && !page->view->options.top))
            continue;
        shown[call->op][call->cause] = true;
        add_call(&table, call);
    }
    table_end(&table, "Slowest calls", NULL);
}
