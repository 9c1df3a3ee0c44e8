/*
 * The Prometheus text format. A column's name gives its metric's: "read.time_ns" of the files is
 * ais_files_io_time_seconds_total{op="read"}.
 */
#include "base/counts.h"
#include "export/export.h"
#include "profile/column.h"
#include "view/fields.h"
#include "view/series.h"

#include <ais-stats/log.h>
#include <ais-stats/memory.h>
#include <ais-stats/peers.h>

#include <errno.h>
#include <stdio.h>

/* How many series a table may have, unless `top` says. */
enum {
    NAME_SERIES = 20, /* files, functions and peers */
    CORE_SERIES = 200,
    OTHER_SERIES = 1000,
};

enum {
    HISTOGRAM_BITS = 36, /* the last finite edge: 69 s, or 64 GiB */
};

struct metric {
    char name[128];
    char labels[64]; /* those that the column's name held */
    const char *type;
    unsigned places;
};

struct exposition {
    struct output *output;
    const struct view *view;
    struct series series;
    struct buffer labels;
};

static void append(char *text, size_t size, const char *separator, const char *word)
{
    size_t length = strlen(text);

    snprintf(text + length, size - length, "%s%s", length ? separator : "", word);
}

static bool cut_suffix(char *text, const char *suffix)
{
    size_t length = strlen(text);
    bool is_there = length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;

    if (is_there)
        text[length - strlen(suffix)] = '\0';
    return is_there;
}

static const char *label_named_by(const char *group)
{
    for (unsigned op = AIS_OP_READ; op <= AIS_OP_WAIT; op++)
        if (strcmp(group, ais_op_name(op)) == 0)
            return "op";
    for (unsigned kind = 0; kind <= AIS_KIND_OTHER; kind++)
        if (strcmp(group, ais_kind_name(kind)) == 0)
            return "kind";
    return NULL;
}

/* A function's sums are counts, but for these, which can fall. */
static bool is_held(const struct column *column)
{
    return strstr(column->name, "_live_bytes") || strstr(column->name, "_peak_bytes");
}

static struct metric metric_of(const struct schema *schema, const struct column *column)
{
    struct metric metric = {"ais", .type = "gauge"};
    char words[64];
    char *word = words;

    if (schema != &totals_schema)
        append(metric.name, sizeof metric.name, "_", schema->name);
    snprintf(words, sizeof words, "%s", column->name);
    for (char *dot; (dot = strchr(word, '.')); word = dot + 1) {
        *dot = '\0';

        const char *label = label_named_by(word);
        if (!label || word == words)
            append(metric.name, sizeof metric.name, "_", label ? "io" : word);
        if (label) {
            append(metric.labels, sizeof metric.labels, ",", label);
            append(metric.labels, sizeof metric.labels, "=\"", word);
            append(metric.labels, sizeof metric.labels, "", "\"");
        }
    }
    append(metric.name, sizeof metric.name, "_", word);
    cut_suffix(metric.name, "_count");
    if (cut_suffix(metric.name, "_ns") || strcmp(word, "latency") == 0) {
        append(metric.name, sizeof metric.name, "_", "seconds");
        metric.places = NANOSECOND_PLACES;
    }
    if (column->type == COLUMN_HISTOGRAM) {
        metric.type = "histogram";
    } else if (column->type == COLUMN_U64 && !is_held(column) &&
               (column->rule == RULE_SUM || column->rule == RULE_DERIVED)) {
        cut_suffix(metric.name, "_total");
        append(metric.name, sizeof metric.name, "_", "total");
        metric.type = "counter";
    }
    return metric;
}

static bool is_exported(const struct column *column)
{
    return column->rule != RULE_KEY && !column->hidden && column->type != COLUMN_TEXT &&
           column->type != COLUMN_ID && strcmp(column->name, "pid") != 0 &&
           strcmp(column->name, "holder_tid") != 0 && strcmp(column->name, "sum") != 0 &&
           !strstr(column->name, "balance.");
}

void prometheus_describe(struct output *output, const char *name, const char *type,
                         const char *help)
{
    output_format(output, "# HELP %s %s.\n# TYPE %s %s\n", name, help, name, type);
}

void prometheus_begin_sample(struct output *output, const char *name, const char *suffix,
                             struct buffer *labels)
{
    output_text(output, name);
    output_text(output, suffix);
    if (labels->length)
        output_format(output, "{%s}", buffer_text(labels));
    output_char(output, ' ');
}

struct ais_io prometheus_calls_behind(const struct ais_profile *profile,
                                      const struct ais_distribution *key)
{
    struct ais_io calls = {0};

    for (ais_id id = ais_profile_count(profile, AIS_FILES); id; id--) {
        const struct ais_file *file = ais_profile_row(profile, AIS_FILES, id);
        const struct ais_metadata *syncs = &file->metadata[AIS_OP_SYNC - AIS_OP_OPEN];
        struct ais_io synced = {syncs->ops, 0, syncs->errors, syncs->time_ns};

        if (file->kind == key->kind)
            io_add(&calls, key->op == AIS_OP_READ    ? &file->read
                           : key->op == AIS_OP_WRITE ? &file->write
                                                     : &synced);
    }
    calls.ops = count_difference(calls.ops, calls.errors);
    for (ais_id id = ais_profile_count(profile, AIS_FAILURES); id; id--) {
        const struct ais_failure *failure = ais_profile_row(profile, AIS_FAILURES, id);
        const struct ais_file *file = ais_profile_row(profile, AIS_FILES, failure->file);

        if (file && file->kind == key->kind && failure->op == key->op)
            calls.time_ns = count_difference(calls.time_ns, failure->time_ns);
    }
    return calls;
}

/* Buckets cannot give a sum, so it is unknown unless another count covers the same calls. */
static uint64_t sum_of(const struct exposition *page, const struct column *column, const void *row,
                       uint64_t count)
{
    const struct schema *schema = page->series.schema;

    if (column->summed_in)
        return column_get(schema_column(schema, column->summed_in), row);
    if (!count)
        return 0;
    if (schema->table != AIS_DISTRIBUTIONS)
        return AIS_UNKNOWN;

    struct ais_io calls = prometheus_calls_behind(page->view->profile, row);
    if (calls.ops != count)
        return AIS_UNKNOWN;
    return column->offset == offsetof(struct ais_distribution, size) ? calls.bytes : calls.time_ns;
}

uint64_t prometheus_count_up_to(const struct ais_histogram *histogram, uint64_t edge)
{
    uint64_t count = 0;

    for (uint32_t i = 0; i < histogram->length && ais_bucket_floor(histogram->first + i) <= edge;
         i++)
        count_add(&count, histogram->counts[i]);
    return count;
}

void prometheus_begin_bucket(struct output *output, const char *name, const char *labels,
                             uint64_t edge, unsigned places)
{
    output_format(output, "%s_bucket{%s%sle=\"", name, labels, *labels ? "," : "");
    if (edge == UINT64_MAX)
        output_text(output, "+Inf");
    else
        output_decimal(output, edge, places);
    output_text(output, "\"} ");
}

/* An edge is one below a power of four: values are whole, and a bucket begins at each power. */
static void write_histogram(struct exposition *page, const struct metric *metric,
                            const struct column *column, const void *row)
{
    const struct ais_histogram *histogram = column_histogram(column, row);
    struct output *output = page->output;
    const char *labels = buffer_text(&page->labels);
    uint64_t count = 0;

    for (unsigned bits = metric->places ? 10 : 0; bits <= HISTOGRAM_BITS + 2; bits += 2) {
        uint64_t edge = bits > HISTOGRAM_BITS ? UINT64_MAX : (UINT64_C(1) << bits) - 1;

        count = prometheus_count_up_to(histogram, edge);
        prometheus_begin_bucket(output, metric->name, labels, edge, metric->places);
        output_unsigned(output, count);
        output_char(output, '\n');
    }
    prometheus_begin_sample(output, metric->name, "_count", &page->labels);
    output_unsigned(output, count);
    output_char(output, '\n');

    uint64_t sum = sum_of(page, column, row, count);
    if (sum != AIS_UNKNOWN) {
        prometheus_begin_sample(output, metric->name, "_sum", &page->labels);
        output_decimal(output, sum, metric->places);
        output_char(output, '\n');
    }
}

static bool is_outside(const struct schema *schema, const void *row)
{
    if (schema == &totals_schema)
        return ((const struct ais_totals *)row)->outside;
    return schema->table == AIS_PROCESSES && ((const struct ais_process *)row)->outside;
}

/* What is unknown has no sample, and nor has what a file never did. */
static bool has_sample(const struct exposition *page, const struct column *column, const void *row)
{
    const struct schema *schema = page->series.schema;

    if (column->type == COLUMN_HISTOGRAM)
        return true;

    uint64_t value = column_get(column, row);
    if (value)
        return !column_is_null(column, value);
    return schema->table != AIS_FILES && !column_is_unrecorded(page->view, schema, column, row) &&
           !(is_outside(schema, row) && field_needs_agent(column->name));
}

static void write_sample(struct exposition *page, const struct metric *metric,
                         const struct column *column, uint32_t number)
{
    const void *row = series_row(&page->series, number);
    struct buffer *labels = buffer_clear(&page->labels);

    buffer_add_text(labels, pool_string(&page->series.labels, number));
    labels_append(labels, metric->labels);
    if (column->type == COLUMN_HISTOGRAM) {
        write_histogram(page, metric, column, row);
        return;
    }

    uint64_t value = column_get(column, row);
    if (column->value_name && column->value_name(value)) {
        labels_add(labels, "", column->name, column->value_name(value));
        value = 1;
    }
    prometheus_begin_sample(page->output, metric->name, "", labels);
    if (column_is_signed(column) && (int64_t)value < 0) {
        output_char(page->output, '-');
        value = -value;
    }
    output_decimal(page->output, value, metric->places);
    output_char(page->output, '\n');
}

/* Writes the family that begins at `first`, unless an earlier column has that name. */
static void write_family(struct exposition *page, const struct column *first, struct pool *written)
{
    const struct schema *schema = page->series.schema;
    struct metric family = metric_of(schema, first);
    bool is_described = false;

    if (pool_find(written, family.name))
        return;
    if (!pool_add(written, family.name))
        output_fail(page->output, ENOMEM);
    for (const struct column *column = first; column->name; column++) {
        struct metric metric = metric_of(schema, column);

        if (!is_exported(column) || strcmp(metric.name, family.name) != 0)
            continue;
        for (uint32_t number = 1; number <= page->series.labels.count; number++) {
            if (!has_sample(page, column, series_row(&page->series, number)))
                continue;
            if (!is_described)
                prometheus_describe(page->output, family.name, family.type, first->help);
            is_described = true;
            write_sample(page, &metric, column, number);
        }
    }
}

/* Returns the rows that were left out. */
static ais_id write_table(struct exposition *page, const struct view *view,
                          const struct schema *schema, unsigned limit)
{
    struct pool written = {0};

    if (!series_collect(&page->series, view, schema, limit))
        output_fail(page->output, ENOMEM);
    for (const struct column *column = schema->columns; column->name; column++)
        if (is_exported(column) && !page->output->error)
            write_family(page, column, &written);
    series_free(&page->series);
    pool_free(&written);
    return page->series.left_out;
}

/* 0 for a table that is not exported. */
static unsigned series_limit(const struct view *view, unsigned table)
{
    switch (table) {
    case AIS_FILES:
    case AIS_FUNCTIONS:
    case AIS_PEERS:
        return view->options.top ? view->options.top : NAME_SERIES;
    case AIS_PROCESSES:
    case AIS_MEMORY:
        return view->options.top ? view->options.top : CORE_SERIES;
    case AIS_MOUNTS:
    case AIS_TRANSFERS:
    case AIS_FAILURES:
    case AIS_DISTRIBUTIONS:
    case AIS_MAPPINGS:
    case AIS_CALLS:
    case AIS_GAPS:
    case AIS_FINDINGS:
        return CORE_SERIES;
    case AIS_MEMORY_LINES:
    case AIS_SLOWEST_CALLS:
        return 0; /* each would be a new series */
    default:
        return table_is_summary(table) ? OTHER_SERIES : 0;
    }
}

void prometheus_write(struct output *output, const struct view *view)
{
    struct exposition page = {output, view};
    ais_id left_out[AIS_TABLE_LIMIT] = {0};

    write_table(&page, view, &totals_schema, 1);
    for (unsigned table = 0; table < AIS_TABLE_LIMIT; table++)
        if (view_count(view, table) && series_limit(view, table))
            left_out[table] = write_table(&page, view, schema_of(table), series_limit(view, table));

    prometheus_describe(output, "ais_rows_left_out", "gauge",
                        "Rows past a table's limit on series");
    for (unsigned table = 0; table < AIS_TABLE_LIMIT; table++)
        if (left_out[table] || table == AIS_FILES)
            output_format(output, "ais_rows_left_out{table=\"%s\"} %u\n", schema_of(table)->name,
                          left_out[table]);

    /* A message would be an unbounded label, so a gap's cause and remedy are a comment. */
    for (ais_id i = 0; i < view_top(view, AIS_GAPS, CORE_SERIES); i++) {
        const struct ais_gap *gap = view_row(view, AIS_GAPS, i);

        buffer_add_printable(buffer_clear(&page.labels), gap->id, "");
        buffer_add_text(&page.labels, ": ");
        buffer_add_printable(&page.labels, gap->message, "");
        output_format(output, "# gap %s\n", buffer_text(&page.labels));
    }
    if (!buffer_free(&page.labels))
        output_fail(output, ENOMEM);
}
