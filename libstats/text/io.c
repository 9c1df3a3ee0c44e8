/* Throughput and latency, by kind of descriptor and by queue. */
#include <ais-stats/async.h>
#include <limits.h>
#include <stdlib.h>

#include "base/array.h"
#include "text/sections.h"
#include "text/table.h"

enum {
    USUAL_QUEUES = 4,
    SHOWN_ERRORS = 4,
    BRIEF_ROWS = 2, /* cut to so few, the section also goes without its notes */
    ERRNO_LIMIT = 256,
};

struct stream {
    enum ais_op op;
    enum ais_kind kind;
    const struct ais_io *io;
};

static int longest_first(const void *left, const void *right)
{
    const struct stream *a = left, *b = right;

    return compare_numbers(b->io->time_ns, a->io->time_ns);
}

static uint64_t quantile(const struct ais_distribution *distribution, bool size, double fraction)
{
    if (!distribution)
        return AIS_UNKNOWN;
    return ais_histogram_quantile(size ? &distribution->size : &distribution->latency, fraction);
}

static void add_direction(struct table *table, enum ais_op op, enum ais_kind kind,
                          const struct ais_io *io)
{
    static const char *const kinds[] = {
        [AIS_KIND_FILE] = "files",     [AIS_KIND_PIPE] = "pipes",
        [AIS_KIND_SOCKET] = "sockets", [AIS_KIND_TERMINAL] = "terminals",
        [AIS_KIND_DEVICE] = "devices", [AIS_KIND_OTHER] = "other"};
    struct page *page = table->page;
    const struct ais_distribution *spread = ais_profile_distribution(page->profile, 0, 0, op, kind);
    bool negligible =
        kind != AIS_KIND_FILE && !page->view->options.top &&
        io->time_ns < page->totals->io_wait_ns / 100 &&
        io->bytes <= count_sum(page->totals->read.bytes, page->totals->write.bytes) / 100;

    if (!io->ops || negligible || table->rows >= page_rows(page, UINT_MAX))
        return;
    table_row(table, page_format(page, "%s %s", ais_op_name(op), kinds[kind]),
              ais_count(io->ops).text, ais_bytes(io->bytes).text, ais_duration(io->time_ns).text,
              ais_rate(io->bytes, page->totals->elapsed_ns).text,
              ais_bytes(quantile(spread, true, 0.5)).text,
              ais_duration(quantile(spread, false, 0.5)).text,
              ais_duration(quantile(spread, false, 0.99)).text, ais_count(io->errors).text);
}

/* Pipes, sockets and the rest, the longest first. */
static void add_streams(struct table *table)
{
    const struct ais_totals *totals = table->page->totals;
    struct stream streams[2 * (AIS_KIND_OTHER - AIS_KIND_PIPE + 1)], *end = streams;

    for (unsigned kind = AIS_KIND_PIPE; kind <= AIS_KIND_OTHER; kind++) {
        *end++ = (struct stream){AIS_OP_READ, kind, &totals->kind_read[kind]};
        *end++ = (struct stream){AIS_OP_WRITE, kind, &totals->kind_write[kind]};
    }
    qsort(streams, end - streams, sizeof(*streams), longest_first);
    for (const struct stream *stream = streams; stream < end; stream++)
        add_direction(table, stream->op, stream->kind, stream->io);
}

static void write_metadata(struct page *page)
{
    const char *list = "";

    for (unsigned i = 0; i < AIS_METADATA_OPS; i++) {
        const struct ais_metadata *calls = &page->totals->metadata[i];

        if (calls->ops)
            list = page_format(page, "%s%s%s %s (%s)", list, *list ? ", " : "",
                               ais_count(calls->ops).text, ais_op_name(AIS_OP_OPEN + i),
                               ais_duration(calls->time_ns).text);
    }
    if (*list)
        page_paragraph(page, PLAIN, 4, "  Metadata calls: %s.", list);
}

static void write_errors(struct page *page)
{
    uint64_t counts[ERRNO_LIMIT] = {0};
    const char *list = "";

    for (ais_id id = ais_profile_count(page->profile, AIS_FAILURES); id; id--) {
        const struct ais_failure *failure = ais_profile_row(page->profile, AIS_FAILURES, id);

        count_add(&counts[(uint32_t)failure->error < ERRNO_LIMIT ? failure->error : 0],
                  failure->count);
    }
    for (unsigned shown = 0; shown <= SHOWN_ERRORS; shown++) {
        unsigned most = 0;

        for (unsigned error = 0; error < ERRNO_LIMIT; error++)
            most = counts[error] > counts[most] ? error : most;
        if (!counts[most])
            break;
        list = shown == SHOWN_ERRORS
                   ? page_format(page, "%s and others", list)
                   : page_format(page, "%s%s%s %s", list, shown ? ", " : "",
                                 ais_count(counts[most]).text, ais_errno_name(most));
        counts[most] = 0;
    }
    if (*list)
        page_paragraph(page, PLAIN, 4, "  Failed calls: %s.", list);
}

static void write_kernel_counts(struct page *page)
{
    const struct ais_usage *usage = &page->totals->usage;

    if (page->totals->outside)
        page_paragraph(
            page, PLAIN, 4, "  By the kernel's count: %s read and %s written by system calls.",
            ais_bytes(usage->syscall_read_bytes).text, ais_bytes(usage->syscall_write_bytes).text);
    if (usage->storage_read_bytes != AIS_UNKNOWN)
        page_paragraph(
            page, PLAIN, 4, "  Disk traffic, past the page cache: %s read, %s written; %s.",
            ais_bytes(usage->storage_read_bytes).text, ais_bytes(usage->storage_write_bytes).text,
            page_counted(page, usage->major_faults, "major page fault"));
}

void write_io(struct page *page)
{
    static const struct heading headings[] = {
        {"", NAME},           {"calls"},    {"bytes"},       {"time"},
        {"throughput"},       {"size p50"}, {"latency p50"}, {"p99"},
        {"errors", OPTIONAL}, {0}};
    const struct ais_totals *totals = page->totals;
    struct table table = table_begin(page, headings);

    add_direction(&table, AIS_OP_READ, AIS_KIND_FILE, &totals->read);
    add_direction(&table, AIS_OP_WRITE, AIS_KIND_FILE, &totals->write);
    add_streams(&table);
    if (!table.rows && !totals->outside && !ais_profile_count(page->profile, AIS_FILES))
        return;
    page_heading(page, "I/O",
                 table.rows ? "time is summed over threads; throughput is over the elapsed time"
                            : NULL);
    table_end(&table, NULL, NULL);
    if (count_sum(totals->read.time_ns, totals->write.time_ns) > totals->storage_wait_ns &&
        ais_profile_count(page->profile, AIS_QUEUES))
        page_paragraph(page, PLAIN, 4,
                       "  Asynchronous requests overlap, so their times add up to more than the %s "
                       "that threads waited for storage.",
                       ais_duration(totals->storage_wait_ns).text);
    if (page->most_rows && page->most_rows <= BRIEF_ROWS && !totals->outside)
        return;
    write_metadata(page);
    write_errors(page);
    write_kernel_counts(page);
}

void write_queues(struct page *page)
{
    static const struct heading headings[] = {
        {"pid"},       {"interface", NAME},  {"requests"}, {"unseen", OPTIONAL}, {"bytes"},
        {"batch p50"}, {"depth p50"},        {"max"},      {"latency p50"},      {"p99"},
        {"waited"},    {"errors", OPTIONAL}, {0}};
    struct table table = table_begin(page, headings);
    ais_id used = 0;

    for (ais_id place = 0; place < view_count(page->view, AIS_QUEUES); place++) {
        const struct ais_queue *queue = view_row(page->view, AIS_QUEUES, place);
        const struct ais_process *process =
            ais_profile_row(page->profile, AIS_PROCESSES, queue->process);
        bool seen = count_or_zero(queue->submitted);

        if ((!seen && !queue->unobserved) || ++used > page_rows(page, USUAL_QUEUES))
            continue;
        table_row(&table, page_format(page, "%d", process ? process->pid : 0),
                  ais_interface_name(queue->interface), ais_count(queue->submitted).text,
                  ais_count(queue->unobserved).text, seen ? ais_bytes(queue->bytes).text : "?",
                  ais_count(ais_histogram_quantile(&queue->batch, 0.5)).text,
                  ais_count(ais_histogram_quantile(&queue->depth, 0.5)).text,
                  seen ? ais_count(queue->max_depth).text : "?",
                  ais_duration(ais_histogram_quantile(&queue->latency, 0.5)).text,
                  ais_duration(ais_histogram_quantile(&queue->latency, 0.99)).text,
                  seen ? ais_duration(queue->wait_ns).text : "?", ais_count(queue->errors).text);
    }

    const char *shown = page_shown(page, table.rows, used);

    table_end(&table, "Queues",
              page_format(page,
                          "%s%slatency is from submission until the completion was first seen",
                          shown ? shown : "", shown ? "; " : ""));
}
