/*
 * A row as the tabular formats show it: references are spelled out, enums have their names, and
 * what follows from the columns is added. Every row of a table has the same fields.
 */
#pragma once

#include "profile/schema.h"
#include "view/view.h"

enum field_type {
    FIELD_NULL,
    FIELD_UNSIGNED,
    FIELD_SIGNED,
    FIELD_BOOL,
    FIELD_TEXT,
    FIELD_HISTOGRAM,
    FIELD_STACK, /* `number` is a frame */
};

struct field {
    const char *name;
    const struct column *column; /* that it comes from; NULL if it is computed */
    enum field_type type;
    bool optional; /* JSON leaves it out, with the rest of its group, if that is all zeros */
    union {
        uint64_t number;
        const char *text;
        const struct ais_histogram *histogram;
    };
};

enum {
    ROW_FIELDS = 192 /* at most */
};

struct fields {
    size_t count;
    struct field at[ROW_FIELDS];
};

/* Whether other tables show the rows of this one by number, so that each needs an "id". */
bool table_is_numbered(unsigned table);

/* `schema` may be &totals_schema, for which `id` is ignored. */
void fields_of_row(struct fields *fields, const struct view *view, const struct schema *schema,
                   ais_id id);

/* Replaces `fields` with the function, module, source and line of a location. */
void fields_of_location(struct fields *fields, const struct view *view, ais_id location);

/* Takes out the fields that come from a column. */
void fields_remove(struct fields *fields, const struct column *column);

/* Of a process or the totals: whether only an agent counts it, so that without one 0 is unknown. */
bool field_needs_agent(const char *name);

/* Whether it is a function's or a line's waits or heap, which the profile did not record. */
bool column_is_unrecorded(const struct view *view, const struct schema *schema,
                          const struct column *column, const void *row);

/* Whether it is a table that another part defines, other than a timeline or one of spans. */
bool table_is_summary(unsigned table);
