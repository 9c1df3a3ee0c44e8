/* What changed, as JSON: every row that differs. */
#include "export/export.h"
#include "export/json_fields.h"

#include <ais-stats/memory.h>

static const char *const side_names[SIDES] = {"before", "after"};

static void write_object(struct json *json, const struct view *view, const char *name,
                         const struct fields *fields)
{
    json_open(json_key(json, name), '{');
    json_fields(json, view, fields);
    json_close(json, '}');
}

/* Leaves in `after` its differences from `before`, where both are known and differ. */
static void subtract(struct fields *after, const struct fields *before)
{
    size_t kept = 0;

    for (size_t i = 0; i < after->count; i++) {
        struct field field = after->at[i];

        field.number -= before->at[i].number;
        if (field.type == FIELD_UNSIGNED && before->at[i].type == FIELD_UNSIGNED && field.number) {
            field.type = FIELD_SIGNED;
            after->at[kept++] = field;
        }
    }
    after->count = kept;
}

static void write_sides(struct json *json, const struct view *view, struct fields fields[SIDES],
                        const bool is_in[SIDES])
{
    for (enum side side = BEFORE; side < SIDES; side++) {
        if (is_in[side])
            write_object(json, view, side_names[side], &fields[side]);
        else
            json_string(json_key(json, side_names[side]), NULL);
    }
    subtract(&fields[AFTER], &fields[BEFORE]);
    write_object(json, view, "delta", &fields[AFTER]);
}

static void write_change(struct json *json, const struct view *view, const struct subject *subject,
                         const struct change *change)
{
    struct fields fields[SIDES];

    json_open(json, '{');
    json_exact_string(json, subject->label, change->label);
    if (subject->detail)
        json_exact_string(json, subject->detail, change->detail);
    if (subject->table == AIS_MEMORY_LINES)
        json_count(json_key(json, "line"), change->line ? change->line->line : AIS_UNKNOWN);
    json_string(json_key(json, "status"), !change->is_in[BEFORE]  ? "added"
                                          : !change->is_in[AFTER] ? "removed"
                                                                  : "kept");
    json_bool(json_key(json, "noise"), change->is_noise);
    for (enum side side = BEFORE; side < SIDES; side++) {
        size_t i = 0;

        for (; subject->measures[i]; i++)
            fields[side].at[i] = (struct field){
                subject->measures[i],
                .type = change->values[side][i] == AIS_UNKNOWN ? FIELD_NULL : FIELD_UNSIGNED,
                .number = change->values[side][i]};
        fields[side].count = i;
    }
    write_sides(json, view, fields, change->is_in);
    json_close(json, '}');
}

void diff_write_value(struct json *json, const struct view views[SIDES])
{
    struct fields totals[SIDES];

    json_open(json, '{');
    json_count(json_key(json, "schema"), JSON_SCHEMA);
    json_open(json_key(json, "totals"), '{');
    for (enum side side = BEFORE; side < SIDES; side++)
        fields_of_row(&totals[side], &views[side], &totals_schema, 0);
    write_sides(json, views, totals, (bool[]){true, true});
    json_close(json, '}');

    for (const struct subject *subject = diff_subjects; subject->name; subject++) {
        struct changes changes;

        if (!subject_is_known(subject, views)) {
            json_string(json_key(json, subject->name), NULL);
            continue;
        }
        changes_find(&changes, subject, views, json->output);
        json_open(json_key(json, subject->name), '[');
        for (size_t i = 0; i < changes.count && !json->output->error; i++)
            write_change(json, views, subject, &changes.at[i]);
        json_close(json, ']');
        changes_free(&changes);
    }
    json_close(json, '}');
}

void diff_write_json(struct output *output, const struct view views[SIDES])
{
    diff_write_value(&(struct json){output, views->options.one_line ? 0 : 2}, views);
    output_char(output, '\n');
}
