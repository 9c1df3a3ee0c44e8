/* How a profile keeps its rows. Only this folder looks inside. */
#pragma once

#include "base/pool.h"
#include "profile/builder.h"
#include "profile/column.h"

/* Rows lie in blocks that double in size, so that they never move and a small table is cheap. */
enum {
    FIRST_BLOCK_SHIFT = 2,
    TABLE_BLOCKS = 28,
};

struct table {
    const struct schema *schema;
    const struct column *key_end; /* no key column is here or later */
    ais_id count;
    struct index index;
    char *blocks[TABLE_BLOCKS];
};

struct ais_profile {
    struct table *tables[AIS_TABLE_LIMIT]; /* each made for its first row */
    uint64_t serial;
    struct pool texts;
    struct ais_totals totals;
    bool out_of_memory;
    struct any_row spare; /* stands in for a row that could not be made */
};

/* Frees a block with its rows' histograms. Those rows must not be used again. */
void table_free_block(struct table *table, unsigned block);
void table_free(struct table *table);

/* The step of profile_derive() that turns samples into the times of functions and lines. */
void attribute_samples(struct ais_profile *profile);

static inline unsigned block_of(ais_id id)
{
    return 31 - __builtin_clz(((id - 1) >> FIRST_BLOCK_SHIFT) + 1);
}

/* The rows in the blocks before this one. */
static inline size_t rows_before(unsigned block)
{
    return (((size_t)1 << block) - 1) << FIRST_BLOCK_SHIFT;
}

static inline void *table_row(const struct table *table, ais_id id)
{
    unsigned block = block_of(id);

    return table->blocks[block] + (id - 1 - rows_before(block)) * table->schema->row_bytes;
}
