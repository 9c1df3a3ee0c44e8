/*
 * Each table is described once. Lookup, merging, windows, saving, loading and the tabular formats
 * all work from the description.
 */
#pragma once

#include <ais-stats/profile.h>

enum column_type {
    COLUMN_U64, /* AIS_UNKNOWN is null */
    COLUMN_I64,
    COLUMN_I32, /* -1 is null */
    COLUMN_U32,
    COLUMN_U16,
    COLUMN_BOOL,
    COLUMN_TEXT, /* from profile_text() */
    COLUMN_ID,   /* a row of the table `refers_to` */
    COLUMN_HISTOGRAM,
};

/* What becomes of a column when two rows have the same key. */
enum column_rule {
    RULE_KEY,
    RULE_SUM,
    RULE_MAX,
    RULE_MIN,
    RULE_FLAGS,
    RULE_LATEST,  /* the later value, unless that is unknown or empty */
    RULE_DERIVED, /* computed when the profile is sealed; neither merged nor saved */
};

struct column {
    const char *name; /* "read.bytes" nests in JSON; a suffix such as _ns is the unit */
    size_t offset;
    enum column_type type;
    enum column_rule rule;
    const char *help;
    unsigned refers_to;
    const char *(*value_name)(unsigned value); /* for an enum */
};

struct schema {
    unsigned table;
    const char *name;
    size_t row_bytes;
    const struct column *columns; /* ends at one without a name */
};

/* The tables that other parts define, each list ending at a schema without a name. */
extern const struct schema async_schemas[];
extern const struct schema outside_schemas[];
extern const struct schema counter_schemas[];
extern const struct schema gpu_schemas[];

/* NULL if no table has that number. */
const struct schema *schema_of(unsigned table);
