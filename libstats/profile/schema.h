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

/* What becomes of a column when two rows have the same key. An unknown value yields to any other.
 */
enum column_rule {
    RULE_KEY,
    RULE_SUM,
    RULE_MAX,
    RULE_MIN,
    RULE_LEAST, /* the smallest other than 0 */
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
    const char *(*value_name)(unsigned value); /* for an enum; NULL for a value it lacks */
    const char *summed_in; /* for a histogram: the column that has the sum of its values */
    const char *measured;  /* a column that counts the measurements: with none, 0 is unknown */
    unsigned limit;        /* if not 0, a saved profile with a value this high is refused */
    bool required;         /* a saved profile in which this id is 0 is refused */
    bool as_places;        /* a stack that reports spell out, rather than give its id */
    bool hidden;           /* saved, but in no report */
    bool optional;         /* JSON leaves out the group that it begins if that is all zeros */
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that tables are read in
struct schema {
    unsigned table;
    const char *name;
    size_t row_bytes;
    const struct column *columns; /* ends at one without a name */

    /* The rest may be left out. */

    /*
     * A COLUMN_ID by name. JSON lists each row inside the one that this column refers to, under the
     * table's name less any prefix up to its first underscore: "gpu_kernels" becomes "kernels".
     * Several names, with spaces between, are for rows that refer to one or another.
     */
    const char *nested_in;
    /* A window drops the rows that did not change, unless another row refers to them. */
    bool sparse;
    /* It is saved, but is too long for a report to list. */
    bool unlisted;
    /* Computes the RULE_DERIVED columns, after the totals and before the findings. */
    void (*seal)(struct ais_profile *profile);
    /* Whether sealing made the row, which is then neither merged nor saved. */
    bool (*derived)(const void *row);
};

enum {
    SCHEMA_ROW_BYTES = 1024 /* at most */
};

static inline bool table_is_core(unsigned table)
{
    return table <= AIS_FINDINGS;
}

/* The tables that other parts define, each list ending at a schema without a name. */
extern const struct schema async_schemas[];
extern const struct schema outside_schemas[];
extern const struct schema counter_schemas[];
extern const struct schema gpu_schemas[];

/* NULL if no table has that number. */
const struct schema *schema_of(unsigned table);

/* NULL if there is none of that name. */
const struct schema *schema_named(const char *name);
const struct column *schema_column(const struct schema *schema, const char *name);

/*
 * The key column "time_ns", which makes a table a timeline; NULL if it has none. There a
 * RULE_LATEST column is a level, and any other a count since the process began.
 */
const struct column *schema_instant(const struct schema *schema);

/* The key column "start_ns", which makes it a table of spans; NULL if it has none. */
const struct column *schema_span_start(const struct schema *schema);

/* From the span's column "end_ns", or else from its length in "time_ns". */
uint64_t span_end_ns(const struct schema *schema, const void *row);

/* Every table, each after those that its key refers to. Ends at NULL. */
const struct schema *const *schemas_in_order(void);

/* Of struct ais_totals, which is in no table. */
extern const struct schema totals_schema;
