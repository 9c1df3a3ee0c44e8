#include "export/json_fields.h"

#include "base/index.h"

enum {
    ROOM_FOR_KEYS = 1024,
};

static void write_histogram(struct json *json, const struct ais_histogram *histogram)
{
    json_open(json, '{');
    json_count(json_key(json, "count"), ais_histogram_count(histogram));
    json_count(json_key(json, "p50"), ais_histogram_quantile(histogram, 0.5));
    json_count(json_key(json, "p90"), ais_histogram_quantile(histogram, 0.9));
    json_count(json_key(json, "p99"), ais_histogram_quantile(histogram, 0.99));
    json_count(json_key(json, "p100"), ais_histogram_quantile(histogram, 1));
    json_open(json_key(json, "buckets"), '[');
    for (uint32_t i = 0; i < histogram->length; i++) {
        if (!histogram->counts[i])
            continue;
        json_open(json, '[');
        json_count(json, ais_bucket_floor(histogram->first + i));
        json_count(json, histogram->counts[i]);
        json_close(json, ']');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void write_scalar(struct json *json, const struct field *field)
{
    if (field->type == FIELD_TEXT)
        json_string(json, field->text);
    else if (field->type == FIELD_SIGNED)
        json_signed(json, (int64_t)field->number);
    else if (field->type == FIELD_BOOL)
        json_bool(json, field->number);
    else
        json_count(json, field->type == FIELD_NULL ? AIS_UNKNOWN : field->number);
}

static void write_stack(struct json *json, const struct view *view, ais_id stack)
{
    const struct ais_frame *frame = ais_profile_row(view->profile, AIS_FRAMES, stack);
    struct fields fields;

    json_open(json, '[');
    for (; frame; frame = ais_profile_row(view->profile, AIS_FRAMES, frame->caller)) {
        fields_of_location(&fields, view, frame->location);
        json_open(json, '{');
        for (const struct field *field = fields.at; field < fields.at + fields.count; field++)
            if (!field->optional || field->number)
                write_scalar(json_key(json, field->name), field);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void json_field(struct json *json, const struct view *view, const struct field *field)
{
    if (field->type == FIELD_UNSIGNED)
        json_count(json, field->number);
    else if (field->type == FIELD_HISTOGRAM)
        write_histogram(json, field->histogram);
    else if (field->type == FIELD_STACK)
        write_stack(json, view, field->number);
    else
        write_scalar(json, field);
}

/* The field after an optional group that is all zeros, or else `first` itself. */
static const struct field *skip_zeros(const struct field *first, const struct field *end)
{
    if (!first->optional || first->number)
        return first;

    const char *dot = strrchr(first->name, '.');
    const struct field *field = first + 1;
    for (; dot && field < end && !field->optional; field++) {
        if (strncmp(field->name, first->name, dot + 1 - first->name) != 0)
            break;
        if (field->number || field->type == FIELD_NULL)
            return first;
    }
    return field;
}

/* Closes the groups of `previous` that `name` is not in, and returns the rest of `name`. */
static const char *leave_groups(struct json *json, const char *previous, const char *name)
{
    const char *rest = name;

    for (; *previous && *previous == *name; previous++)
        if (*name++ == '.')
            rest = name;
    for (; *previous; previous++)
        if (*previous == '.')
            json_close(json, '}');
    return rest;
}

/* Most of a large report is keys, and every row has the same ones, so each is worked out once. */
static void write_joint(struct json *json, const char *previous, const char *name)
{
    size_t slots = sizeof json->joints / sizeof *json->joints;
    struct json_joint *joint =
        &json->joints[hash_mix((uintptr_t)previous << 20, (uintptr_t)name) % slots];
    char *start = output_room(json->output, ROOM_FOR_KEYS);

    if (joint->previous == previous && joint->name == name) {
        memcpy(start, joint->text, sizeof joint->text);
        json->output->next += joint->length;
        json->depth += joint->deepens_by;
        json->has_member = json->has_key = true;
        return;
    }

    unsigned depth = json->depth;
    json_key(json, leave_groups(json, previous, name));

    size_t length = json->output->next - start;
    if (length <= sizeof joint->text) {
        *joint = (struct json_joint){previous, name, (int8_t)(json->depth - depth), length};
        memcpy(joint->text, start, length);
    }
}

void json_fields(struct json *json, const struct view *view, const struct fields *fields)
{
    const struct field *end = fields->at + fields->count;
    const char *previous = "";
    bool is_one_line = json->depth > json->broken_depth;

    for (const struct field *field = fields->at, *next; field < end; field = next) {
        if ((next = skip_zeros(field, end)) != field)
            continue;
        next++;

        if (field->type == FIELD_TEXT) {
            json_exact_string(json, leave_groups(json, previous, field->name), field->text);
        } else {
            if (is_one_line && *previous)
                write_joint(json, previous, field->name);
            else
                json_key(json, leave_groups(json, previous, field->name));
            json_field(json, view, field);
        }
        previous = field->name;
    }
    leave_groups(json, previous, "");
}
