#include "base/huge_pages.h"
#include "profile/histogram.h"
#include "profile/store.h"

#include "base/counts.h"
#include "rprof/buckets.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Every profile's empty string, which needs no memory. */
static const char empty[] = "";

void profile_out_of_memory(struct ais_profile *profile)
{
    profile->out_of_memory = true;
}

bool profile_is_whole(const struct ais_profile *profile)
{
    return !profile->out_of_memory;
}

const char *profile_text(struct ais_profile *profile, const char *string)
{
    if (!string || !*string)
        return empty;

    uint32_t number = pool_add(&profile->texts, string);
    if (!number)
        profile->out_of_memory = true;
    return number ? pool_string(&profile->texts, number) : empty;
}

__attribute__((format(printf, 2, 0))) static const char *
format_text(struct ais_profile *profile, const char *format, va_list arguments)
{
    char *string;

    if (vasprintf(&string, format, arguments) < 0) {
        profile->out_of_memory = true;
        return empty;
    }
    const char *text = profile_text(profile, string);
    free(string);
    return text;
}

const char *profile_format(struct ais_profile *profile, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *text = format_text(profile, format, arguments);
    va_end(arguments);
    return text;
}

static struct table *table_of(struct ais_profile *profile, unsigned number)
{
    if (profile->tables[number])
        return profile->tables[number];

    const struct schema *schema = schema_of(number);
    struct table *table = schema ? calloc(1, sizeof *table) : NULL;
    if (!table)
        return NULL;
    table->schema = schema;
    table->key_end = schema->columns;
    for (const struct column *column = schema->columns; column->name; column++)
        if (column->rule == RULE_KEY)
            table->key_end = column + 1;
    return profile->tables[number] = table;
}

/* In these two, the key's texts are the profile's own, and so are equal if their addresses are. */
static uint32_t hash_key(const struct table *table, const void *key)
{
    uint64_t hash = (uintptr_t)table;

    for (const struct column *column = table->schema->columns; column < table->key_end; column++)
        if (column->rule == RULE_KEY)
            hash = hash_mix(hash, column_get(column, key));
    return (uint32_t)hash;
}

static bool has_key(const struct table *table, const void *row, const void *key)
{
    for (const struct column *column = table->schema->columns; column < table->key_end; column++)
        if (column->rule == RULE_KEY && column_get(column, row) != column_get(column, key))
            return false;
    return true;
}

static ais_id find(const struct table *table, const void *key, uint32_t hash)
{
    uint32_t probes = 0;
    ais_id id;

    while ((id = index_next(&table->index, hash, &probes)))
        if (has_key(table, table_row(table, id), key))
            break;
    return id;
}

ais_id profile_find(const struct ais_profile *profile, unsigned table, const void *row)
{
    const struct table *rows = profile->tables[table];
    struct any_row key;

    if (!rows)
        return 0;
    for (const struct column *column = rows->schema->columns; column < rows->key_end; column++) {
        if (column->rule != RULE_KEY)
            continue;
        uint64_t value = column_get(column, row);
        if (column->type == COLUMN_TEXT) {
            const char *text = column_text(column, row);
            uint32_t number = *text ? pool_find(&profile->texts, text) : 0;

            if (*text && !number)
                return 0;
            value = (uintptr_t)(number ? pool_string(&profile->texts, number) : empty);
        }
        column_set(column, &key, value);
    }
    return find(rows, &key, hash_key(rows, &key));
}

/* The next row, uninitialised; NULL if memory ran out. */
static void *append(struct table *table, uint32_t hash)
{
    unsigned block = block_of(table->count + 1);

    if (block == TABLE_BLOCKS)
        return NULL;
    if (!table->blocks[block]) {
        size_t bytes = table->schema->row_bytes << (block + FIRST_BLOCK_SHIFT);

        table->blocks[block] = prefer_huge_pages(malloc(bytes), bytes);
    }
    if (!table->blocks[block] || !index_add(&table->index, hash, table->count + 1))
        return NULL;
    return table_row(table, ++table->count);
}

static void adopt_text(struct ais_profile *profile, const struct column *column, void *row)
{
    column_set(column, row, (uintptr_t)profile_text(profile, column_text(column, row)));
}

static void add_histogram(struct ais_profile *profile, const struct column *column, void *held,
                          const void *row)
{
    if (!histogram_add(column_histogram(column, held), column_histogram(column, row)))
        profile->out_of_memory = true;
}

static void copy_row(struct ais_profile *profile, const struct schema *schema, void *held,
                     const void *row)
{
    memcpy(held, row, schema->row_bytes);
    for (const struct column *column = schema->columns; column->name; column++) {
        if (column->type == COLUMN_TEXT && column->rule != RULE_KEY) {
            adopt_text(profile, column, held);
        } else if (column->type == COLUMN_HISTOGRAM) {
            *column_histogram(column, held) = (struct ais_histogram){0};
            add_histogram(profile, column, held, row);
        }
    }
}

static void combine_row(struct ais_profile *profile, const struct schema *schema, void *held,
                        const void *row)
{
    for (const struct column *column = schema->columns; column->name; column++) {
        if (column->type == COLUMN_HISTOGRAM) {
            add_histogram(profile, column, held, row);
            continue;
        }
        uint64_t old = column_get(column, held);
        uint64_t added = column_get(column, row);

        if (column->rule == RULE_SUM && !added && old != AIS_UNKNOWN)
            continue;
        column_set(column, held, column_combine(column, old, added));
        if (column->type == COLUMN_TEXT && column_get(column, held) != old)
            adopt_text(profile, column, held);
    }
}

static ais_id insert(struct ais_profile *profile, unsigned number, const void *row, bool combine)
{
    struct table *table = table_of(profile, number);
    struct any_row keyed;

    if (!table) {
        profile->out_of_memory = true;
        return 0;
    }
    memcpy(&keyed, row, table->schema->row_bytes);
    for (const struct column *column = table->schema->columns; column < table->key_end; column++)
        if (column->type == COLUMN_TEXT && column->rule == RULE_KEY)
            adopt_text(profile, column, &keyed);

    uint32_t hash = hash_key(table, &keyed);
    ais_id id = find(table, &keyed, hash);
    if (id) {
        if (combine)
            combine_row(profile, table->schema, table_row(table, id), &keyed);
        return id;
    }

    void *held = append(table, hash);
    if (!held) {
        profile->out_of_memory = true;
        return 0;
    }
    copy_row(profile, table->schema, held, &keyed);
    return table->count;
}

ais_id profile_intern(struct ais_profile *profile, unsigned table, const void *row)
{
    return insert(profile, table, row, false);
}

ais_id profile_add(struct ais_profile *profile, unsigned table, const void *row)
{
    return insert(profile, table, row, true);
}

void *profile_edit(struct ais_profile *profile, unsigned table, ais_id id)
{
    if (id && id <= ais_profile_count(profile, table))
        return table_row(profile->tables[table], id);
    if (schema_of(table))
        row_clear(schema_of(table), &profile->spare);
    return &profile->spare;
}

void profile_count(struct ais_profile *profile, struct ais_histogram *histogram, unsigned bucket,
                   uint64_t count)
{
    bool is_spare = (uintptr_t)histogram - (uintptr_t)&profile->spare < sizeof profile->spare;

    if (!count || is_spare)
        return;
    if (bucket >= RPROF_ALL_BUCKETS)
        bucket = RPROF_ALL_BUCKETS - 1;
    if (histogram_cover(histogram, bucket, bucket + 1))
        count_add(&histogram->counts[bucket - histogram->first], count);
    else
        profile->out_of_memory = true;
}

/* A first word that is a name, such as io_uring, hipFile or a path, keeps its spelling. */
static const char *as_sentence(struct ais_profile *profile, const char *text, bool is_own_word)
{
    size_t letters = strspn(text, "abcdefghijklmnopqrstuvwxyz"), length = strlen(text);
    bool is_plain = is_own_word && letters && text[letters] == ' ';

    if (!length)
        return text;
    return profile_format(profile, "%c%s%s", is_plain ? *text - 'a' + 'A' : *text, text + 1,
                          text[length - 1] == '.' ? "" : ".");
}

void profile_gap(struct ais_profile *profile, const char *id, uint64_t count, const char *format,
                 ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *text = format_text(profile, format, arguments);
    va_end(arguments);

    bool is_own_word = format[0] != '%' || strcmp(format, "%s") == 0;
    struct ais_gap gap = {id, as_sentence(profile, text, is_own_word), count};

    profile_add(profile, AIS_GAPS, &gap);
}
