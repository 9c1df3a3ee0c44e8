/* What to fix, what is hanging, and what was not measured. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/pool.h"
#include "profile/builder.h"
#include "rprof/names.h"
#include "text/sections.h"
#include "text/table.h"

enum {
    USUAL_FINDINGS = 4,
    USUAL_CALLS = 8,
    GAPS_OF_ONE_SORT = 3,
};

static const struct ais_finding *finding_at(const struct page *page, ais_id place)
{
    return view_row(page->view, AIS_FINDINGS, place);
}

static bool repeats_an_id(const struct page *page, ais_id place)
{
    for (ais_id earlier = 0; earlier < place; earlier++) {
        if (finding_at(page, earlier)->id == finding_at(page, place)->id)
            return true;
    }
    return false;
}

/* An offset in stripped code is no help in a heading. */
static const char *finding_place(struct page *page, ais_id location)
{
    const struct ais_function *function = location_function(page->profile, location);

    if (!function)
        return "";
    return page_format(page, ", in %s",
                       function_is_nameless(function) && *function->module == '/'
                           ? base_name(function->module)
                           : site_words(page, location));
}

static void write_finding(struct page *page, unsigned number, const struct ais_finding *finding)
{
    const char *stake = finding->elapsed_ns ? page_format(page, ", %s at stake",
                                                          ais_duration(finding->elapsed_ns).text)
                                            : "";

    page_paragraph(page, WARNING, 5, "  %u. %s%s%s%s%s", number, finding->id, stake,
                   finding_place(page, finding->location), *finding->callee ? ", which calls " : "",
                   finding->callee);
    page_paragraph(page, PLAIN, 5, "     %s", finding->message);
    if (!strstr(finding->message, finding->path))
        page_paragraph(page, PLAIN, 5, "     Mostly on %s", finding->path);
    page_paragraph(page, PLAIN, 5, "     Fix: %s", finding->remedy);
}

/* Where not all fit, a second finding of one sort gives way to the first of another. */
void write_findings(struct page *page)
{
    ais_id count = view_count(page->view, AIS_FINDINGS);
    ais_id wanted = page_top(page, AIS_FINDINGS, USUAL_FINDINGS), repeats = wanted, shown = 0;

    for (ais_id place = 0; place < count && repeats; place++)
        repeats -= !repeats_an_id(page, place);
    if (count)
        page_heading(page, "Findings", page_shown(page, wanted, count));
    for (ais_id place = 0; shown < wanted; place++) {
        bool is_repeat = repeats_an_id(page, place);

        if (is_repeat && !repeats)
            continue;
        repeats -= is_repeat;
        write_finding(page, ++shown, finding_at(page, place));
    }
}

void write_calls(struct page *page)
{
    static const struct heading headings[] = {{"waited"},     {"rank", LABEL},
                                              {"pid"},        {"tid"},
                                              {"call", NAME}, {"called from", NAME | OPTIONAL},
                                              {"path", NAME}, {0}};
    struct table table = table_begin(page, headings);
    ais_id count = page_top(page, AIS_CALLS, USUAL_CALLS);

    for (ais_id place = 0; place < count; place++) {
        const struct ais_call *call = view_row(page->view, AIS_CALLS, place);
        const struct ais_process *process =
            ais_profile_row(page->profile, AIS_PROCESSES, call->process);
        const struct ais_file *file = ais_profile_row(page->profile, AIS_FILES, call->file);
        ais_id site = page->survey.sites[call->stack].location;

        table_row(
            &table, ais_duration(call->elapsed_ns).text, page_rank(page, process),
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

/* The gaps with one id, as a list of places. */
struct gap_list {
    ais_id first;
    ais_id last;
    unsigned count;
};

/* Those about mapped files differ only by what that table shows. */
static void write_gap_list(struct page *page, const struct gap_list *list, const ais_id *next)
{
    const char *id = gap_at(page, list->first)->id;
    unsigned wanted = page_rows(page, strcmp(id, "mapped-file") == 0 ? 1 : GAPS_OF_ONE_SORT);
    unsigned alike = list->count, shown = 0;

    for (ais_id place = list->first; shown < alike && shown < wanted; place = next[place]) {
        const struct ais_gap *gap = gap_at(page, place);

        shown++;
        page_paragraph(
            page, PLAIN, 4, "  %s%s: %s%s", id,
            gap->count > 1 ? page_format(page, " (%s times)", ais_count(gap->count).text) : "",
            gap->message,
            shown == wanted && alike > shown
                ? page_format(page, " (--top %u shows %u more like this.)", alike, alike - shown)
                : "");
    }
}

void write_gaps(struct page *page)
{
    ais_id count = view_count(page->view, AIS_GAPS);
    struct gap_list *lists = calloc((size_t)count + 1, sizeof(*lists)); /* by number in `ids` */
    ais_id *next = calloc((size_t)count + 1, sizeof(*next)), place = 0;
    struct pool ids = {0};

    for (uint32_t number;
         lists && next && place < count && (number = pool_add(&ids, gap_at(page, place)->id));
         place++) {
        struct gap_list *list = &lists[number];

        *(list->count++ ? &next[list->last] : &list->first) = place;
        list->last = place;
    }
    if (place < count)
        output_fail(page->output, ENOMEM);
    if (count)
        page_heading(page, "Gaps", "what was not measured");
    for (uint32_t number = 1; lists && next && number <= ids.count; number++)
        write_gap_list(page, &lists[number], next);
    pool_free(&ids);
    free(next);
    free(lists);
}
