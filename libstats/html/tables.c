/* The page's tables: each a list of columns, and rows that are lists of values. */
#include <ais-stats/waits.h>

#include "base/counts.h"
#include "export/json_fields.h"
#include "html/html.h"

enum {
    DETAIL_ROWS = 5000, /* of a table other than the files, functions and processes */
    FILE_DISTRIBUTIONS = 300,
    INTERFACES = AIS_VIA_GPU_DIRECT_ASYNC + 1,
};

static void write_column(struct json *json, const char *name, const struct column *column)
{
    json_open(json, '{');
    json_string(json_key(json, "name"), name);
    if (column && strcmp(column->name, name) == 0) {
        json_string(json_key(json, "help"), column->help);
        if (column->type == COLUMN_ID && table_is_numbered(column->refers_to))
            json_string(json_key(json, "refers"), schema_of(column->refers_to)->name);
    }
    json_close(json, '}');
}

static void begin_table(struct json *json, const struct view *view, const struct schema *schema)
{
    json_open(json_key(json, schema->name), '{');
    json_bool(json_key(json, "core"), table_is_core(schema->table));
    json_count(json_key(json, "count"), view_count(view, schema->table));
    json_open(json_key(json, "columns"), '[');
}

static void begin_rows(struct json *json)
{
    json_close(json, ']');
    json_open(json_key(json, "rows"), '[');
}

static void end_table(struct json *json)
{
    json_close(json, ']');
    json_close(json, '}');
}

/* There may be a great many, so each has only the values that the page shows. */
static void write_files(struct json *json, const struct view *view)
{
    static const char *const columns[] = {
        "path",        "kind",      "time_ns", "ops",        "errors", "read.bytes", "read.ops",
        "write.bytes", "write.ops", "size",    "sequential", "flags",  "files",      NULL};

    begin_table(json, view, schema_of(AIS_FILES));
    for (const char *const *name = columns; *name; name++)
        write_column(json, *name, NULL);
    begin_rows(json);
    for (ais_id i = 0; i < view_count(view, AIS_FILES) && !json->output->error; i++) {
        const struct ais_file *file = view_row(view, AIS_FILES, i);
        struct ais_io all = file_activity(file);
        const uint64_t values[] = {
            all.time_ns,
            all.ops,
            all.errors,
            file->read.bytes,
            file->read.ops,
            file->write.bytes,
            file->write.ops,
            file->size,
            count_sum(file->read_pattern.sequential, file->write_pattern.sequential),
            file->flags,
            view->members ? view->members[view->tables[AIS_FILES].ids[i]] : 1,
        };

        view_prefetch(view, AIS_FILES, i);
        json_open(json, '[');
        json_string(json, file->path);
        json_string(json, ais_kind_name(file->kind));
        for (size_t value = 0; value < sizeof values / sizeof *values; value++)
            json_count(json, values[value]);
        json_close(json, ']');
    }
    end_table(json);
}

/* Whether to write a row, given how many of those that count against the limit came before. */
static bool takes_row(const struct view *view, unsigned table, ais_id place, ais_id *taken)
{
    if (table == AIS_PROCESSES || table == AIS_FUNCTIONS)
        return true;
    if (table != AIS_DISTRIBUTIONS)
        return ++*taken <= DETAIL_ROWS;

    const struct ais_distribution *distribution = view_row(view, table, place);
    return !distribution->thread && (!distribution->file || ++*taken <= FILE_DISTRIBUTIONS);
}

static void write_table(struct json *json, const struct view *view, const struct schema *schema)
{
    const struct listing *rows = &view->tables[schema->table];
    bool is_numbered = table_is_numbered(schema->table);
    struct fields fields;
    ais_id taken = 0;

    begin_table(json, view, schema);
    fields_of_row(&fields, view, schema, rows->ids[0]);
    for (size_t field = 0; field < fields.count; field++)
        write_column(json, fields.at[field].name, fields.at[field].column);
    if (is_numbered)
        write_column(json, "id", NULL);
    begin_rows(json);
    for (ais_id i = 0; i < rows->count && !json->output->error; i++) {
        if (!takes_row(view, schema->table, i, &taken))
            continue;
        fields_of_row(&fields, view, schema, rows->ids[i]);
        json_open(json, '[');
        for (size_t field = 0; field < fields.count; field++)
            json_field(json, view, &fields.at[field]);
        if (is_numbered)
            json_count(json, rows->ids[i]);
        json_close(json, ']');
    }
    end_table(json);
}

static void write_io(struct json *json, unsigned interface, unsigned op, const struct ais_io *io)
{
    if (!io->ops)
        return;
    json_open(json, '[');
    json_string(json, ais_interface_name(interface));
    json_string(json, ais_op_name(op));
    json_count(json, io->ops);
    json_count(json, io->bytes);
    json_count(json, io->errors);
    json_count(json, io->time_ns);
    json_close(json, ']');
}

/* Of files and block devices, like the totals. */
static void write_interfaces(struct json *json, const struct view *view)
{
    struct ais_transfer sums[INTERFACES] = {0};

    for (ais_id id = ais_profile_count(view->profile, AIS_TRANSFERS); id; id--) {
        const struct ais_transfer *transfer = ais_profile_row(view->profile, AIS_TRANSFERS, id);
        const struct ais_file *file = ais_profile_row(view->profile, AIS_FILES, transfer->file);

        if (file && (file->kind == AIS_KIND_FILE || file->kind == AIS_KIND_BLOCK) &&
            transfer->interface < INTERFACES) {
            io_add(&sums[transfer->interface].read, &transfer->read);
            io_add(&sums[transfer->interface].write, &transfer->write);
        }
    }
    json_open(json_key(json, "interfaces"), '[');
    for (unsigned interface = 0; interface < INTERFACES; interface++) {
        write_io(json, interface, AIS_OP_READ, &sums[interface].read);
        write_io(json, interface, AIS_OP_WRITE, &sums[interface].write);
    }
    json_close(json, ']');
}

/* The others are drawn, or summed. */
static bool is_listed(unsigned table)
{
    if (!table_is_core(table))
        return table_is_summary(table) && table != AIS_CRITICAL_PATH;
    return table != AIS_FILES && table != AIS_TRANSFERS && table != AIS_LOCATIONS &&
           table != AIS_FRAMES && table != AIS_SAMPLES && table != AIS_POINTS;
}

void html_write_tables(struct json *json, const struct view *view)
{
    struct fields totals;

    fields_of_row(&totals, view, &totals_schema, 0);
    json_open(json_key(json, "totals"), '{');
    json_fields(json, view, &totals);
    json_close(json, '}');
    write_interfaces(json, view);

    json_open(json_key(json, "tables"), '{');
    write_files(json, view);
    for (unsigned table = 0; table < AIS_TABLE_LIMIT; table++)
        if (view_count(view, table) && is_listed(table))
            write_table(json, view, schema_of(table));
    json_close(json, '}');
}
