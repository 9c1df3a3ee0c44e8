/*
 * A table's rows as Prometheus series. Labels come from the key, less the parts that have no bound,
 * such as a file; rows whose labels are then the same are combined.
 */
#pragma once

#include "base/buffer.h"
#include "base/pool.h"
#include "profile/schema.h"
#include "view/view.h"

struct series {
    const struct schema *schema;
    struct pool labels; /* each of the form a="b",c="d" */
    struct buffer rows;
    ais_id left_out; /* rows that would have made more series than the limit */
};

/* False if memory ran out. Either way it is to be freed. `schema` may be &totals_schema. */
bool series_collect(struct series *series, const struct view *view, const struct schema *schema,
                    unsigned limit);
void series_free(struct series *series);

/* They are numbered from 1 to labels.count. */
static inline void *series_row(const struct series *series, uint32_t number)
{
    return series->rows.bytes + (number - 1) * series->schema->row_bytes;
}

/* Adds name="value", after a comma if one is needed. */
void labels_add(struct buffer *labels, const char *prefix, const char *name, const char *value);

/* The same for labels that are spelled out already, or "". */
void labels_append(struct buffer *labels, const char *more);
