/* The JSON report: the totals, then every table, some nested in others. */
#include "export/export.h"
#include "export/json_fields.h"
#include "profile/column.h"
#include "view/imbalance.h"

#include <errno.h>
#include <stdlib.h>

enum {
    NESTINGS = 32, /* at most */
};

/* The rows of one table, as a list for each row of another. */
struct nesting {
    const struct schema *schema;
    const struct column *column;
    const char *name;
    ais_id *first; /* by the outer row */
    ais_id *next;  /* by the inner row */
};

struct report {
    struct json json;
    const struct view *view;
    struct nesting nestings[NESTINGS];
    struct nesting *nestings_end;
    uint64_t numbered; /* a bit for each table */
    struct fields fields;
};

static bool nests_by(const struct schema *schema, const struct column *column)
{
    size_t length = strlen(column->name);

    for (const char *word = schema->nested_in; word && *word; word += strspn(word, " ")) {
        size_t word_length = strcspn(word, " ");

        if (word_length == length && memcmp(word, column->name, length) == 0)
            return column->type == COLUMN_ID;
        word += word_length;
    }
    return false;
}

static void add_nesting(struct report *report, const struct schema *schema,
                        const struct column *column)
{
    const struct view *view = report->view;
    const struct listing *rows = &view->tables[schema->table];
    const char *underscore = strchr(schema->name, '_');
    ais_id outer_count = ais_profile_count(view->profile, column->refers_to);
    struct nesting *nesting = report->nestings_end++;

    *nesting = (struct nesting){schema, column, underscore ? underscore + 1 : schema->name};
    if (!rows->count)
        return;
    nesting->first = calloc(
        (size_t)outer_count + ais_profile_count(view->profile, schema->table) + 2, sizeof(ais_id));
    if (!nesting->first) {
        output_fail(report->json.output, ENOMEM);
        return;
    }
    nesting->next = nesting->first + outer_count + 1;
    for (ais_id i = rows->count; i--;) {
        ais_id outer = column_get(column, view_row(view, schema->table, i));

        if (outer > outer_count)
            continue;
        nesting->next[rows->ids[i]] = nesting->first[outer];
        nesting->first[outer] = rows->ids[i];
    }
}

static void plan(struct report *report)
{
    report->nestings_end = report->nestings;
    for (const struct schema *const *schema = schemas_in_order(); *schema; schema++) {
        if (view_count(report->view, (*schema)->table) && table_is_numbered((*schema)->table))
            report->numbered |= UINT64_C(1) << (*schema)->table;
        for (const struct column *column = (*schema)->columns; column->name; column++)
            if (nests_by(*schema, column) && report->nestings_end < report->nestings + NESTINGS)
                add_nesting(report, *schema, column);
    }
}

/* Leaves out the columns by which rows nest: where a row stands says what they hold. */
static void write_members(struct report *report, const struct schema *schema, ais_id id)
{
    struct fields *fields = &report->fields;

    if (report->numbered >> schema->table & 1)
        json_count(json_key(&report->json, "id"), id);
    fields_of_row(fields, report->view, schema, id);
    for (const struct nesting *nesting = report->nestings; nesting < report->nestings_end;
         nesting++)
        if (nesting->schema == schema)
            fields_remove(fields, nesting->column);
    json_fields(&report->json, report->view, fields);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the schemas nest, whatever the profile holds
static void write_row(struct report *report, const struct schema *schema, ais_id id)
{
    json_open(&report->json, '{');
    write_members(report, schema, id);
    for (const struct nesting *nesting = report->nestings; nesting < report->nestings_end;
         nesting++) {
        if (nesting->column->refers_to != schema->table)
            continue;
        ais_id inner = nesting->first ? nesting->first[id] : 0;

        /* An empty list for each of 200,000 files would be most of the report. */
        if (!inner && schema->table == AIS_FILES)
            continue;
        json_open(json_key(&report->json, nesting->name), '[');
        for (; inner; inner = nesting->next[inner])
            write_row(report, nesting->schema, inner);
        json_close(&report->json, ']');
    }
    json_close(&report->json, '}');
}

static bool is_nested(const struct report *report, const struct schema *schema, const void *row)
{
    for (const struct nesting *nesting = report->nestings; nesting < report->nestings_end;
         nesting++)
        if (nesting->schema == schema && column_get(nesting->column, row))
            return true;
    return false;
}

static void prefetch_nested(const struct report *report, const struct schema *schema, ais_id id)
{
    for (const struct nesting *nesting = report->nestings; nesting < report->nestings_end;
         nesting++) {
        if (!nesting->first || nesting->column->refers_to != schema->table)
            continue;

        ais_id inner = nesting->first[id];
        __builtin_prefetch(ais_profile_row(report->view->profile, nesting->schema->table, inner));
        __builtin_prefetch(&nesting->next[inner]);
    }
}

/* A table that nests in another appears here only for the rows that refer to none. */
static void write_table(struct report *report, const struct schema *schema)
{
    const struct listing *rows = &report->view->tables[schema->table];
    bool is_open = !schema->nested_in || schema->table == AIS_DISTRIBUTIONS;

    if (is_open)
        json_open(json_key(&report->json, schema->name), '[');
    for (ais_id i = 0; i < rows->count && !report->json.output->error; i++) {
        if (is_nested(report, schema, view_row(report->view, schema->table, i)))
            continue;
        if (!is_open)
            json_open(json_key(&report->json, schema->name), '[');
        is_open = true;
        view_prefetch(report->view, schema->table, i);
        if (i + 1 < rows->count)
            prefetch_nested(report, schema, rows->ids[i + 1]);
        write_row(report, schema, rows->ids[i]);
    }
    if (is_open)
        json_close(&report->json, ']');
}

/* Of a rank, that of the launch which started it. */
static ais_id run_id(const struct view *view, const struct ais_run *peer)
{
    const struct ais_process *first = ais_profile_row(view->profile, AIS_PROCESSES, peer->process);

    for (ais_id id = ais_profile_count(view->profile, AIS_RUNS); id; id--)
        if (ais_profile_row(view->profile, AIS_RUNS, id) == peer)
            return id;
    return first ? first->run : 0;
}

static void write_imbalance(struct json *json, const struct view *view)
{
    struct imbalance measures[IMBALANCE_MEASURES];
    unsigned count = imbalance_measure(view, measures);

    json_open(json_key(json, "imbalance"), '[');
    for (const struct imbalance *spread = measures; spread < measures + count; spread++) {
        const struct ais_run *run = spread->most_run;

        json_open(json, '{');
        json_string(json_key(json, "measure"), spread->measure);
        json_count(json_key(json, "min"), spread->least);
        json_count(json_key(json, "mean"), spread->mean);
        json_count(json_key(json, "max"), spread->most);
        json_count(json_key(json, "max_run"), run_id(view, run));
        json_count(json_key(json, "max_rank"), run->rank < 0 ? AIS_UNKNOWN : (uint64_t)run->rank);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void json_write(struct output *output, const struct view *view)
{
    struct report report = {{output, view->options.one_line ? 0 : 2}, view};
    struct json *json = &report.json;

    plan(&report);
    json_open(json, '{');
    json_count(json_key(json, "schema"), JSON_SCHEMA);
    json_string(json_key(json, "version"), ais_version());
    json_open(json_key(json, "totals"), '{');
    fields_of_row(&report.fields, view, &totals_schema, 0);
    json_fields(json, view, &report.fields);
    json_close(json, '}');

    write_table(&report, schema_of(AIS_FINDINGS));
    write_table(&report, schema_of(AIS_GAPS));
    write_imbalance(json, view);
    for (unsigned table = 0; table < AIS_TABLE_LIMIT; table++)
        if (schema_of(table) && !schema_of(table)->unlisted && table != AIS_FINDINGS &&
            table != AIS_GAPS)
            write_table(&report, schema_of(table));
    json_close(json, '}');
    output_char(output, '\n');

    for (struct nesting *nesting = report.nestings; nesting < report.nestings_end; nesting++)
        free(nesting->first);
}
