#include "view/timeline.h"

#include "profile/column.h"
#include "rprof/names.h"
#include "view/naming.h"

static bool is_same_series(const struct schema *schema, const struct column *instant, const void *a,
                           const void *b)
{
    for (const struct column *column = schema->columns; column->name; column++)
        if (column->rule == RULE_KEY && column != instant &&
            column_get(column, a) != column_get(column, b))
            return false;
    return true;
}

ais_id timeline_process(const struct schema *schema, const void *row)
{
    for (const struct column *column = schema->columns; column->name; column++)
        if (column->type == COLUMN_ID && column->refers_to == AIS_PROCESSES)
            return column_get(column, row);
    return 0;
}

struct step timeline_step(const struct view *view, const struct schema *schema, ais_id place)
{
    const struct column *instant = schema_instant(schema);
    const void *row = view_row(view, schema->table, place);
    const void *before = place ? view_row(view, schema->table, place - 1) : NULL;
    const void *after = place + 1 < view_count(view, schema->table)
                            ? view_row(view, schema->table, place + 1)
                            : NULL;
    struct step step = {timeline_process(schema, row), .row = row,
                        .is_last = !after || !is_same_series(schema, instant, row, after)};

    step.start_ns = step.end_ns = column_get(instant, row);
    if (before && is_same_series(schema, instant, before, row)) {
        step.before = before;
        step.start_ns = column_get(instant, before);
        return step;
    }

    const struct ais_process *process = ais_profile_row(view->profile, AIS_PROCESSES, step.process);
    const struct ais_run *run =
        process ? ais_profile_row(view->profile, AIS_RUNS, process->run) : NULL;
    if (process && !(run && run->window) && process->start_ns && process->start_ns < step.end_ns)
        step.start_ns = process->start_ns;
    return step;
}

bool timeline_is_drawn(const struct column *column)
{
    bool is_number = column->type == COLUMN_U64 || column->type == COLUMN_I64;

    return is_number && column->rule != RULE_KEY && !strstr(column->name, "peak_");
}

bool timeline_is_level(const struct column *column)
{
    return column->rule == RULE_LATEST;
}

bool timeline_value(const struct step *step, const struct column *column, double *value)
{
    uint64_t now = column_get(column, step->row);
    uint64_t then = step->before ? column_get(column, step->before) : 0;

    if (column_is_null(column, now))
        return false;
    if (timeline_is_level(column)) {
        *value = column_is_signed(column) ? (double)(int64_t)now : (double)now;
        return true;
    }
    *value = column_is_signed(column) ? (double)(int64_t)(now - then)
                                      : (double)(now > then ? now - then : 0);
    return !column_is_null(column, then) && step->start_ns < step->end_ns;
}

static void add_word(struct buffer *title, const char *word)
{
    if (title->length && *word)
        buffer_add_text(title, " ");
    buffer_add_text(title, word);
}

static void add_line(struct buffer *title, const struct view *view, ais_id id)
{
    const struct ais_location *location = ais_profile_row(view->profile, AIS_LOCATIONS, id);

    if (location)
        add_word(title, function_at(view->profile, id)->name);
    if (location && location->line)
        buffer_format(title, " (%s:%u)", base_name(location->source), location->line);
}

void timeline_add_title(struct buffer *title, const struct view *view, const struct schema *schema,
                        const void *row, const struct column *left_out)
{
    for (const struct column *column = schema->columns; column->name; column++) {
        if (column->type == COLUMN_ID && column->refers_to == AIS_LOCATIONS)
            add_line(title, view, column_get(column, row));
        if (column->rule != RULE_KEY || column == left_out)
            continue;
        if (column->type == COLUMN_TEXT)
            add_word(title, column_text(column, row));
        if (column->type != COLUMN_ID || column->refers_to == AIS_PROCESSES)
            continue;

        const struct schema *target = schema_of(column->refers_to);
        const void *named = ais_profile_row(view->profile, target->table, column_get(column, row));
        const struct column *name = schema_column(target, "name");
        const struct column *address = schema_column(target, "pci_address");
        if (named && name)
            add_word(title, column_text(name, named));
        if (named && address)
            add_word(title, column_text(address, named));
    }
}
