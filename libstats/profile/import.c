#include "profile/import.h"

#include "base/array.h"
#include "profile/store.h"

#include <stdlib.h>

/* A reference, in a column that is no key, to a row that had not come yet. */
struct loose_end {
    const struct column *column;
    unsigned table;
    ais_id foreign_row;
    ais_id foreign_target;
};

ais_id import_id(const struct import *import, unsigned table, ais_id foreign)
{
    const struct id_map *map = &import->maps[table];

    return foreign && foreign <= map->count ? map->ids[foreign - 1] : 0;
}

static void remember(struct import *import, unsigned table, ais_id id)
{
    struct id_map *map = &import->maps[table];

    if (array_grow(&map->ids, map->count, sizeof id))
        map->ids[map->count++] = id;
    else
        profile_out_of_memory(import->profile);
}

static void postpone(struct import *import, struct loose_end end)
{
    if (array_grow(&import->loose_ends, import->loose_count, sizeof end))
        import->loose_ends[import->loose_count++] = end;
    else
        profile_out_of_memory(import->profile);
}

static void forget(const struct column *column, void *row)
{
    if (column->type == COLUMN_HISTOGRAM)
        *column_histogram(column, row) = (struct ais_histogram){0};
    else
        column_set(column, row, 0);
}

static bool translate(struct import *import, const struct schema *schema, void *row)
{
    if (schema->derived && !import->keeps_derived && schema->derived(row))
        return false;
    for (const struct column *column = schema->columns; column->name; column++) {
        if (column->rule == RULE_DERIVED && !import->keeps_derived)
            forget(column, row);
        if (column->type != COLUMN_ID)
            continue;

        ais_id foreign = column_get(column, row);
        ais_id id = import_id(import, column->refers_to, foreign);
        if (foreign && !id) {
            if (column->rule == RULE_KEY)
                return false;
            ais_id foreign_row = import->maps[schema->table].count + 1;
            postpone(import, (struct loose_end){column, schema->table, foreign_row, foreign});
        }
        column_set(column, row, id);
    }
    return true;
}

ais_id import_row(struct import *import, const struct schema *schema, void *row)
{
    ais_id id = 0;

    if (row && translate(import, schema, row))
        id = profile_add(import->profile, schema->table, row);
    remember(import, schema->table, id);
    return id;
}

void import_table(struct import *import, const struct schema *schema,
                  const struct ais_profile *from)
{
    ais_id count = ais_profile_count(from, schema->table);
    struct any_row row;

    for (ais_id id = 1; id <= count; id++) {
        memcpy(&row, ais_profile_row(from, schema->table, id), schema->row_bytes);
        import_row(import, schema, &row);
    }
}

void import_finish(struct import *import)
{
    for (size_t i = 0; i < import->loose_count; i++) {
        const struct loose_end *end = &import->loose_ends[i];
        ais_id id = import_id(import, end->table, end->foreign_row);
        ais_id target = import_id(import, end->column->refers_to, end->foreign_target);

        if (id && target)
            column_set(end->column, profile_edit(import->profile, end->table, id), target);
    }
    free(import->loose_ends);
    for (unsigned table = 0; table < AIS_TABLE_LIMIT; table++)
        free(import->maps[table].ids);
}

void profile_merge(struct ais_profile *profile, const struct ais_profile *other)
{
    struct import import = {profile};

    for (const struct schema *const *schema = schemas_in_order(); *schema; schema++)
        import_table(&import, *schema, other);
    import_finish(&import);
    profile->out_of_memory |= other->out_of_memory;
}

static void absorb_table(struct import *import, struct table *table)
{
    struct any_row row;

    index_free(&table->index);
    for (ais_id id = 1; id <= table->count; id++) {
        memcpy(&row, table_row(table, id), table->schema->row_bytes);
        import_row(import, table->schema, &row);
        if (id == table->count || block_of(id + 1) != block_of(id))
            table_free_block(table, block_of(id));
    }
}

void profile_absorb(struct ais_profile *profile, struct ais_profile *other)
{
    struct import import = {profile};

    for (const struct schema *const *schema = schemas_in_order(); *schema; schema++)
        if (other->tables[(*schema)->table])
            absorb_table(&import, other->tables[(*schema)->table]);
    import_finish(&import);
    profile->out_of_memory |= other->out_of_memory;
    ais_profile_free(other);
}

bool profile_seal_as(struct ais_profile *copy, const struct ais_profile *original)
{
    copy->totals = original->totals;
    return !copy->out_of_memory;
}
