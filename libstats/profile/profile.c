/* A profile's life, and reading it. */
#include "profile/store.h"

#include <stdlib.h>

struct ais_profile *profile_new(void)
{
    static uint64_t last_serial;
    struct ais_profile *profile = calloc(1, sizeof(*profile));

    if (profile)
        profile->serial = __atomic_add_fetch(&last_serial, 1, __ATOMIC_RELAXED);
    return profile;
}

uint64_t profile_serial(const struct ais_profile *profile)
{
    return profile->serial;
}

void table_free_block(struct table *table, unsigned block)
{
    size_t last = rows_before(block + 1) < table->count ? rows_before(block + 1) : table->count;

    if (!table->blocks[block])
        return;
    for (const struct column *column = table->schema->columns; column->name; column++)
        for (size_t id = rows_before(block) + 1; column->type == COLUMN_HISTOGRAM && id <= last;
             id++)
            free(column_histogram(column, table_row(table, id))->counts);
    free(table->blocks[block]);
    table->blocks[block] = NULL;
}

void table_free(struct table *table)
{
    for (unsigned block = 0; block < TABLE_BLOCKS; block++)
        table_free_block(table, block);
    index_free(&table->index);
    free(table);
}

void ais_profile_free(struct ais_profile *profile)
{
    if (!profile)
        return;
    for (unsigned table = 0; table < AIS_TABLE_LIMIT; table++)
        if (profile->tables[table])
            table_free(profile->tables[table]);
    pool_free(&profile->texts);
    free(profile);
}

const struct ais_totals *ais_profile_totals(const struct ais_profile *profile)
{
    return &profile->totals;
}

ais_id ais_profile_count(const struct ais_profile *profile, unsigned table)
{
    return table < AIS_TABLE_LIMIT && profile->tables[table] ? profile->tables[table]->count : 0;
}

const void *ais_profile_row(const struct ais_profile *profile, unsigned table, ais_id id)
{
    if (!id || id > ais_profile_count(profile, table))
        return NULL;
    return table_row(profile->tables[table], id);
}

const struct ais_distribution *ais_profile_distribution(const struct ais_profile *profile,
                                                        ais_id thread, ais_id file, enum ais_op op,
                                                        enum ais_kind kind)
{
    struct ais_distribution key = {thread, file, op, kind == AIS_KIND_BLOCK ? AIS_KIND_FILE : kind};

    return ais_profile_row(profile, AIS_DISTRIBUTIONS,
                           profile_find(profile, AIS_DISTRIBUTIONS, &key));
}

const struct ais_function *location_function(const struct ais_profile *profile, ais_id location)
{
    const struct ais_location *row = ais_profile_row(profile, AIS_LOCATIONS, location);

    return row ? ais_profile_row(profile, AIS_FUNCTIONS, row->function) : NULL;
}
