#include "view/series.h"

#include "base/counts.h"
#include "profile/column.h"
#include "profile/histogram.h"
#include "view/naming.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LABEL_BYTES = 512 /* of a value; C++ names can be far longer */
};

void labels_add(struct buffer *labels, const char *prefix, const char *name, const char *value)
{
    struct buffer printable = {0};

    buffer_add_printable(&printable, value, "");
    if (printable.length > LABEL_BYTES) {
        printable.length = LABEL_BYTES;
        while ((printable.bytes[printable.length] & 0xc0) == 0x80)
            printable.length--;
    }
    buffer_add_text(labels, labels->length ? "," : "");
    buffer_add_text(labels, prefix);
    buffer_add_text(labels, name);
    buffer_add_text(labels, "=\"");
    for (const char *rest = buffer_text(&printable); *rest;) {
        size_t plain = strcspn(rest, "\"\\");

        buffer_add(labels, rest, plain);
        rest += plain;
        if (*rest)
            buffer_add(labels, (char[]){'\\', *rest++}, 2);
    }
    buffer_add_text(labels, "\"");
    labels->out_of_memory |= !buffer_free(&printable);
}

void labels_append(struct buffer *labels, const char *more)
{
    buffer_add_text(labels, labels->length && *more ? "," : "");
    buffer_add_text(labels, more);
}

static bool is_bounded(const struct schema *schema, const struct column *column)
{
    if (schema->table == AIS_GAPS || schema->table == AIS_FINDINGS)
        return column == schema->columns;
    if (column->type == COLUMN_ID)
        return column->refers_to == AIS_PROCESSES || !table_is_core(column->refers_to);
    return strcmp(column->name, "tid") != 0 && strcmp(column->name, "object") != 0;
}

static void add_value(struct buffer *labels, const char *prefix, const struct column *column,
                      const void *row)
{
    uint64_t value = column_get(column, row);
    const char *text = column->value_name ? column->value_name(value) : NULL;
    char number[24];

    if (column->type == COLUMN_TEXT)
        text = column_text(column, row);
    if (!text)
        snprintf(number, sizeof number, column_is_signed(column) ? "%" PRId64 : "%" PRIu64, value);
    labels_add(labels, prefix, column->name, text ? text : number);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the schemas' keys refer to each other
static void add_key(struct buffer *labels, const struct view *view, const struct schema *schema,
                    const void *row, const char *prefix)
{
    if (schema->table == AIS_PROCESSES) {
        add_value(labels, "", schema_column(schema, "host"), row);
        add_value(labels, "", schema_column(schema, "pid"), row);
        labels_add(labels, "", "program", program_of(row));
        return;
    }
    for (const struct column *column = schema->columns; column->name; column++) {
        if (column->rule != RULE_KEY || column->hidden || !is_bounded(schema, column))
            continue;
        if (column->type != COLUMN_ID) {
            add_value(labels, prefix, column, row);
            continue;
        }

        const void *target =
            ais_profile_row(view->profile, column->refers_to, column_get(column, row));
        char inner_prefix[64];
        snprintf(inner_prefix, sizeof inner_prefix, "%s_", column->name);
        if (target && column->refers_to != schema->table)
            add_key(labels, view, schema_of(column->refers_to), target, inner_prefix);
    }
}

static bool combine(const struct schema *schema, void *held, const void *row, bool is_first)
{
    bool has_room = true;

    for (const struct column *column = schema->columns; column->name; column++) {
        if (column->type == COLUMN_HISTOGRAM) {
            if (is_first)
                *column_histogram(column, held) = (struct ais_histogram){0};
            has_room &=
                histogram_add(column_histogram(column, held), column_histogram(column, row));
        } else if (!is_first) {
            uint64_t old = column_get(column, held);
            uint64_t added = column_get(column, row);
            bool is_sum = column->rule == RULE_DERIVED && column->type == COLUMN_U64;

            column_set(column, held,
                       is_sum ? count_sum(old, added) : column_combine(column, old, added));
        }
    }
    return has_room;
}

static bool add_row(struct series *series, const char *labels, const void *row, unsigned limit)
{
    uint32_t number = pool_find(&series->labels, labels);
    bool is_first = !number;

    if (is_first && series->labels.count >= limit) {
        series->left_out++;
        return true;
    }
    if (is_first) {
        buffer_add(&series->rows, row, series->schema->row_bytes);
        number = series->rows.out_of_memory ? 0 : pool_add(&series->labels, labels);
    }
    return number && combine(series->schema, series_row(series, number), row, is_first);
}

bool series_collect(struct series *series, const struct view *view, const struct schema *schema,
                    unsigned limit)
{
    struct buffer labels = {0};
    bool has_room = true;

    *series = (struct series){schema};
    if (schema == &totals_schema)
        return add_row(series, "", view->totals, 1);
    for (ais_id i = 0; has_room && i < view_count(view, schema->table); i++) {
        const void *row = view_row(view, schema->table, i);

        /* The whole profile's distributions already hold those of its threads and files. */
        if (schema->table == AIS_DISTRIBUTIONS && !schema->derived(row))
            continue;
        add_key(buffer_clear(&labels), view, schema, row, "");
        has_room = add_row(series, buffer_text(&labels), row, limit);
    }
    return buffer_free(&labels) && has_room;
}

void series_free(struct series *series)
{
    for (const struct column *column = series->schema->columns; column->name; column++)
        for (uint32_t i = 1; column->type == COLUMN_HISTOGRAM && i <= series->labels.count; i++)
            free(column_histogram(column, series_row(series, i))->counts);
    pool_free(&series->labels);
    buffer_free(&series->rows);
}
