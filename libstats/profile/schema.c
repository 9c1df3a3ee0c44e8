/* The catalogue of tables. */
#include "base/counts.h"
#include "profile/column.h"
#include "profile/tables/columns.h"

#include <pthread.h>
#include <string.h>

static const struct schema *by_number[AIS_TABLE_LIMIT];
static const struct schema *in_order[AIS_TABLE_LIMIT + 1];
static pthread_once_t once = PTHREAD_ONCE_INIT;

/* The other tables that its key refers to, one bit for each. */
static uint64_t needs(const struct schema *schema)
{
    uint64_t tables = 0;

    for (const struct column *column = schema->columns; column->name; column++)
        if (column->type == COLUMN_ID && column->rule == RULE_KEY)
            tables |= UINT64_C(1) << column->refers_to;
    return tables & ~(UINT64_C(1) << schema->table);
}

static void catalogue(void)
{
    const struct schema *lists[] = {process_schemas, file_schemas,   stack_schemas,
                                    verdict_schemas, async_schemas,  outside_schemas,
                                    counter_schemas, gpu_schemas,    wait_schemas,
                                    log_schemas,     memory_schemas, NULL};
    uint64_t placed = 0;
    uint64_t before;
    size_t count = 0;

    for (const struct schema **list = lists; *list; list++)
        for (const struct schema *schema = *list; schema->name; schema++)
            by_number[schema->table] = schema;
    do {
        before = placed;
        for (unsigned table = 0; table < AIS_TABLE_LIMIT; table++) {
            const struct schema *schema = by_number[table];

            if (schema && !(placed >> table & 1) && !(needs(schema) & ~placed)) {
                in_order[count++] = schema;
                placed |= UINT64_C(1) << table;
            }
        }
    } while (placed != before);
}

const struct schema *schema_of(unsigned table)
{
    pthread_once(&once, catalogue);
    return table < AIS_TABLE_LIMIT ? by_number[table] : NULL;
}

const struct schema *const *schemas_in_order(void)
{
    pthread_once(&once, catalogue);
    return in_order;
}

const struct schema *schema_named(const char *name)
{
    const struct schema *const *schema = schemas_in_order();

    while (*schema && strcmp((*schema)->name, name) != 0)
        schema++;
    return *schema;
}

const struct column *schema_column(const struct schema *schema, const char *name)
{
    for (const struct column *column = schema->columns; column->name; column++)
        if (strcmp(column->name, name) == 0)
            return column;
    return NULL;
}

static const struct column *key_named(const struct schema *schema, const char *name)
{
    const struct column *column = schema_column(schema, name);

    return column && column->rule == RULE_KEY ? column : NULL;
}

const struct column *schema_instant(const struct schema *schema)
{
    return key_named(schema, "time_ns");
}

const struct column *schema_span_start(const struct schema *schema)
{
    return key_named(schema, "start_ns");
}

uint64_t span_end_ns(const struct schema *schema, const void *row)
{
    const struct column *end = schema_column(schema, "end_ns");
    const struct column *length = schema_column(schema, "time_ns");
    uint64_t start_ns = count_or_zero(column_get(schema_span_start(schema), row));
    uint64_t end_ns = end ? count_or_zero(column_get(end, row)) : 0;

    if (!end && length)
        return count_sum(start_ns, column_get(length, row));
    return end_ns > start_ns ? end_ns : start_ns;
}
