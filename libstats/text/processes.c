/* The process tree, and the ranks of a job. */
#include <errno.h>
#include <stdlib.h>

#include "base/array.h"
#include "text/sections.h"
#include "text/table.h"
#include "view/imbalance.h"
#include "view/outcome.h"

enum {
    USUAL_PROCESSES = 10,
    FEWEST_PROCESSES = 2,
    USUAL_RANKS = 8,
    DEEPEST_INDENT = 12,
    LONGEST_COMMAND = 70,
};

struct weighed {
    uint64_t weight;
    ais_id id;
};

static int heaviest_first(const void *left, const void *right)
{
    const struct weighed *a = left, *b = right;

    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return compare_numbers(a->id, b->id);
}

static const struct ais_process *process_at(const struct page *page, ais_id id)
{
    return ais_profile_row(page->profile, AIS_PROCESSES, id);
}

/* Marks the busiest processes with their ancestors, so that what is shown is still a tree. */
static void choose(const struct page *page, struct weighed *order, bool *chosen, ais_id count)
{
    unsigned wanted = page_rows(page, USUAL_PROCESSES), marked = 0;

    /* A small tree is cut only as a last resort. */
    if (count <= USUAL_PROCESSES && page->most_rows > FEWEST_PROCESSES)
        wanted = count;
    for (ais_id id = 1; id <= count; id++)
        order[id - 1] = (struct weighed){process_busy_ns(process_at(page, id)), id};
    qsort(order, count, sizeof(*order), heaviest_first);
    for (ais_id i = 0; i < count && marked < wanted; i++) {
        for (ais_id id = order[i].id; id && !chosen[id]; id = process_at(page, id)->parent) {
            chosen[id] = true;
            marked++;
        }
    }
}

/* Without the program's directory, and with only the first arguments of a long command. */
static const char *short_command(struct page *page, const char *command)
{
    const char *slash = *command == '/' ? memrchr(command, '/', strcspn(command, " ")) : NULL;
    const char *rest = slash ? slash + 1 : command;
    size_t length = strnlen(rest, LONGEST_COMMAND + 1);

    if (length <= LONGEST_COMMAND || page->view->options.top)
        return rest;

    const char *space = memrchr(rest, ' ', LONGEST_COMMAND);

    return page_format(page, "%.*s ...", space ? (int)(space - rest) : LONGEST_COMMAND, rest);
}

static void add_process(struct table *table, ais_id id, uint64_t busy_ns)
{
    struct page *page = table->page;
    const struct ais_process *process = process_at(page, id);
    struct time_split split = process_time(process);
    uint32_t depth = page->view->depths[id];
    bool seen = !process->outside;

    table_row(
        table, process->pid > 0 ? page_format(page, "%d", process->pid) : "",
        page_rank(page, process), ais_percent(process_busy_ns(process), busy_ns).text,
        ais_duration(split.cpu_ns).text, seen ? ais_duration(split.io_ns).text : "?",
        seen ? ais_duration(split.other_ns).text : "?",
        seen ? ais_bytes(process->read.bytes).text : "?",
        seen ? ais_bytes(process->write.bytes).text : "?", outcome_of(process).text,
        page_format(page, "%*s%s", 2 * (int)(depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT), "",
                    short_command(page, *process->title ? process->title : process->command)));
}

void write_processes(struct page *page)
{
    static const struct heading headings[] = {{"pid"},
                                              {"rank", LABEL},
                                              {"share"},
                                              {"computing"},
                                              {"in I/O"},
                                              {"waiting"},
                                              {"read", OPTIONAL},
                                              {"written", OPTIONAL},
                                              {"state", NAME},
                                              {"command", NAME},
                                              {0}};
    ais_id count = view_count(page->view, AIS_PROCESSES);

    if (count < 2 ||
        (count == page->view->launchers + view_peers(page->view) && view_peers(page->view) > 1))
        return;

    struct weighed *order = calloc(count, sizeof(*order));
    bool *chosen = calloc((size_t)count + 1, sizeof(*chosen));
    struct table table = table_begin(page, headings);

    if (order && chosen) {
        choose(page, order, chosen, count);
        for (ais_id place = 0; place < count; place++) {
            ais_id id = page->view->tables[AIS_PROCESSES].ids[place];

            if (chosen[id])
                add_process(&table, id, count_sum(page->survey.busy_ns, page->survey.import_ns));
        }
    } else {
        output_fail(page->output, ENOMEM);
    }
    free(order);
    free(chosen);

    size_t shown = table.rows;

    table_end(&table, "Processes",
              page_format(page, "%s%sshare of all time spent computing or in file I/O",
                          shown < count ? page_shown(page, shown, count) : "",
                          shown < count ? "; " : ""));
    if (shown < count)
        write_programs(page);
}

void write_ranks(struct page *page)
{
    static const struct heading headings[] = {
        {"rank"},          {"elapsed"},       {"CPU"},     {"file I/O"},
        {"in MPI", LABEL}, {"read"},          {"written"}, {"state", NAME},
        {"host", NAME},    {"command", NAME}, {0}};
    ais_id count = view_peers(page->view), most = page_rows(page, USUAL_RANKS);
    ais_id shown = count < most ? count : most;
    struct weighed *order = count > 1 ? calloc(count, sizeof(*order)) : NULL;
    struct table table = table_begin(page, headings);

    if (!order) {
        if (count > 1)
            output_fail(page->output, ENOMEM);
        return;
    }
    for (ais_id i = 0; i < count; i++) {
        const struct ais_run *run = view_peer(page->view, i);
        uint64_t own_ns = count_difference(run->elapsed_ns, count_or_zero(run->mpi_wait_ns));

        order[i] = (struct weighed){shown < count ? own_ns : 0, i};
    }
    qsort(order, count, sizeof(*order), heaviest_first);
    for (ais_id i = 0; i < shown; i++) {
        const struct ais_run *run = view_peer(page->view, order[i].id);
        const struct ais_process *process = process_at(page, run->process);

        table_row(&table, run->rank >= 0 ? page_format(page, "%d", run->rank) : "-",
                  ais_duration(run->elapsed_ns).text, ais_duration(run->cpu_ns).text,
                  ais_duration(run->storage_wait_ns).text,
                  run->mpi_wait_ns == AIS_UNKNOWN ? "" : ais_duration(run->mpi_wait_ns).text,
                  ais_bytes(run->read.bytes).text, ais_bytes(run->write.bytes).text,
                  process ? outcome_of(process).text : "", run->host,
                  short_command(page, run->command));
    }
    free(order);
    table_end(&table, "Runs",
              shown < count ? page_format(page, "the slowest %s", page_shown(page, shown, count))
                            : NULL);
    page_sentences(page, PLAIN, "  ", imbalance_describe);
}
