#include "view/fields.h"

#include "base/counts.h"
#include "profile/column.h"
#include "profile/samples.h"

struct row {
    struct fields *fields;
    const struct view *view;
    const struct column *column;
};

static struct field *add(struct row *row, const char *name, enum field_type type, uint64_t number)
{
    struct fields *fields = row->fields;
    struct field *field =
        &fields->at[fields->count < ROW_FIELDS ? fields->count++ : ROW_FIELDS - 1];

    field->name = name;
    field->column = row->column;
    field->type = type;
    field->optional = false;
    field->number = number;
    return field;
}

static void add_count(struct row *row, const char *name, uint64_t count)
{
    add(row, name, count == AIS_UNKNOWN ? FIELD_NULL : FIELD_UNSIGNED, count);
}

static void add_unless_zero(struct row *row, const char *name, uint64_t number)
{
    add_count(row, name, number ? number : AIS_UNKNOWN);
}

static void add_text(struct row *row, const char *name, const char *text)
{
    add(row, name, text ? FIELD_TEXT : FIELD_NULL, 0)->text = text;
}

static void add_flag(struct row *row, const char *name, bool is_set)
{
    add(row, name, FIELD_BOOL, is_set)->optional = true;
}

static const void *look_up(const struct row *row, unsigned table, ais_id id)
{
    return ais_profile_row(row->view->profile, table, id);
}

static void add_line(struct row *row, const struct ais_location *location)
{
    add_text(row, "source", location && *location->source ? location->source : NULL);
    add_unless_zero(row, "line", location ? location->line : 0);
}

static void add_location(struct row *row, ais_id id)
{
    const struct ais_location *location = look_up(row, AIS_LOCATIONS, id);
    const struct ais_function *function =
        location ? look_up(row, AIS_FUNCTIONS, location->function) : NULL;

    add_text(row, "function", function ? function->name : NULL);
    add_text(row, "module", function ? function->module : NULL);
    add_line(row, location);
    add_flag(row, "inlined", location && location->inlined);
}

void fields_of_location(struct fields *fields, const struct view *view, ais_id location)
{
    fields->count = 0;
    add_location(&(struct row){fields, view}, location);
}

static bool is_spelled_out(unsigned table)
{
    return table == AIS_FILES || table == AIS_MOUNTS || table == AIS_FUNCTIONS ||
           table == AIS_LOCATIONS;
}

bool table_is_numbered(unsigned table)
{
    if (is_spelled_out(table))
        return false;
    for (const struct schema *const *schema = schemas_in_order(); *schema; schema++)
        for (const struct column *column = (*schema)->columns; column->name; column++)
            if (column->type == COLUMN_ID && column->refers_to == table && !(*schema)->unlisted)
                return true;
    return false;
}

static void add_reference(struct row *row, ais_id id)
{
    const char *name = row->column->name;
    unsigned table = row->column->refers_to;
    const void *target = look_up(row, table, id);

    if (table == AIS_LOCATIONS) {
        add_location(row, id);
    } else if (is_spelled_out(table)) {
        /* Files, mounts and functions all begin with the text that names them. */
        add_text(row, strcmp(name, "file") == 0 ? "path" : name,
                 target ? *(const char *const *)target : NULL);
    } else if (row->column->as_places) {
        add(row, name, FIELD_STACK, id);
    } else {
        add_unless_zero(row, name, id);
    }
    if (table == AIS_PROCESSES && strcmp(name, "process") == 0)
        add_count(row, "pid", target ? ((const struct ais_process *)target)->pid : -1);
}

static void add_column(struct row *row, const void *values)
{
    const struct column *column = row->column;

    /* Nearly all are plain counts. */
    if (column->type == COLUMN_U64 && column_get(column, values) != AIS_UNKNOWN) {
        add(row, column->name, FIELD_UNSIGNED, column_get(column, values))->optional =
            column->optional;
        return;
    }
    if (column->type == COLUMN_HISTOGRAM) {
        add(row, column->name, FIELD_HISTOGRAM, 0)->histogram = column_histogram(column, values);
        return;
    }

    uint64_t value = column_get(column, values);
    if (column->type == COLUMN_TEXT)
        add_text(row, column->name, column_text(column, values));
    else if (column->type == COLUMN_ID)
        add_reference(row, value);
    else if (column_is_null(column, value))
        add(row, column->name, FIELD_NULL, 0);
    else if (column->value_name && column->value_name(value))
        add_text(row, column->name, column->value_name(value));
    else if (column->type == COLUMN_BOOL)
        add(row, column->name, FIELD_BOOL, value);
    else
        add(row, column->name, column_is_signed(column) ? FIELD_SIGNED : FIELD_UNSIGNED, value);
}

bool field_needs_agent(const char *name)
{
    static const char *const beginnings[] = {"read.", "write.",        "metadata.",      "kinds.",
                                             "io_",   "storage_wait_", "time_split.io_", NULL};

    for (const char *const *beginning = beginnings; *beginning; beginning++)
        if (strncmp(name, *beginning, strlen(*beginning)) == 0)
            return true;
    return false;
}

static void mark_io_unknown(struct fields *fields)
{
    for (struct field *field = fields->at; field < fields->at + fields->count; field++)
        if (field->type == FIELD_UNSIGNED && !field->number && field_needs_agent(field->name))
            field->type = FIELD_NULL;
}

static void add_time_split(struct row *row, struct time_split split, bool is_outside)
{
    add_count(row, "time_split.cpu_ns", split.cpu_ns);
    add_count(row, "time_split.io_ns", split.io_ns);
    add_count(row, "time_split.other_ns", is_outside ? AIS_UNKNOWN : split.other_ns);
    if (is_outside)
        mark_io_unknown(row->fields);
}

static void finish_process(struct row *row, const struct ais_process *process)
{
    uint64_t cpu_ns = process_cpu_ns(process);
    uint64_t start_ns = process->start_ns ? process->start_ns : AIS_UNKNOWN;

    add_count(row, "elapsed_ns", count_difference(process->end_ns, start_ns));
    add_count(row, "cpu_ns", cpu_ns);
    add_time_split(row,
                   time_split(process->thread_ns, cpu_ns, process->io_wait_ns, process->io_cpu_ns),
                   process->outside);
}

static void finish_totals(struct row *row, const struct ais_totals *totals)
{
    add_time_split(
        row, time_split(totals->thread_ns, totals->cpu_ns, totals->io_wait_ns, totals->io_cpu_ns),
        totals->outside);
}

static void finish_file(struct row *row, const struct ais_file *file, ais_id id)
{
    add_flag(row, "direct", file->flags & AIS_FILE_DIRECT);
    add_flag(row, "synchronous", file->flags & AIS_FILE_SYNCHRONOUS);
    add_flag(row, "folded", file->flags & AIS_FILE_FOLDED);
    add_flag(row, "estimated", file->flags & AIS_FILE_ESTIMATED);
    if (row->view->members)
        add_count(row, "files", row->view->members[id]);
}

bool column_is_unrecorded(const struct view *view, const struct schema *schema,
                          const struct column *column, const void *row)
{
    if (schema->table != AIS_FUNCTIONS && schema->table != AIS_LOCATIONS &&
        schema->table != AIS_SAMPLES)
        return false;
    if (!column->hidden && strstr(column->name, "_bytes"))
        return (strstr(column->name, "allocated_") ? view->totals->allocated_bytes
                                                   : view->totals->live_bytes) == AIS_UNKNOWN;
    return !profile_has_waits(view->profile) && strstr(column->name, "_wait_ns") &&
           !column_get(column, row);
}

static bool is_unmeasured(const struct schema *schema, const struct column *column, const void *row)
{
    return column->measured && !column_get(column, row) &&
           !column_get(schema_column(schema, column->measured), row);
}

void fields_of_row(struct fields *fields, const struct view *view, const struct schema *schema,
                   ais_id id)
{
    struct row row = {fields, view};
    const void *values = schema == &totals_schema ? view->totals : look_up(&row, schema->table, id);

    fields->count = 0;
    for (row.column = schema->columns; row.column->name; row.column++) {
        if (is_unmeasured(schema, row.column, values) ||
            column_is_unrecorded(view, schema, row.column, values))
            add(&row, row.column->name, FIELD_NULL, 0);
        else if (!row.column->hidden)
            add_column(&row, values);
    }
    row.column = NULL;

    if (schema == &totals_schema)
        finish_totals(&row, values);
    else if (schema->table == AIS_PROCESSES)
        finish_process(&row, values);
    else if (schema->table == AIS_FILES)
        finish_file(&row, values, id);
    else if (schema->table == AIS_FUNCTIONS)
        add_line(&row,
                 look_up(&row, AIS_LOCATIONS, ((const struct ais_function *)values)->hottest));
    else if (schema->table == AIS_FAILURES)
        add_count(&row, "errno", ((const struct ais_failure *)values)->error);
}

void fields_remove(struct fields *fields, const struct column *column)
{
    size_t kept = 0;

    for (size_t i = 0; i < fields->count; i++)
        if (fields->at[i].column != column)
            fields->at[kept++] = fields->at[i];
    fields->count = kept;
}

bool table_is_summary(unsigned table)
{
    const struct schema *schema = table_is_core(table) ? NULL : schema_of(table);

    return schema && !schema_instant(schema) && !schema_span_start(schema);
}
