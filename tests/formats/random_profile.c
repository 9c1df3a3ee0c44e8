/* It goes by the schemas, so a new table is covered without a change here. */
#include "support.h"

#include "profile/column.h"

#include <stdlib.h>

static const char *const texts[] = {"/data/a",     "/data/b", "/etc/c",     "",
                                    "\xff\x1b[2J", "=a,\"\n", "caf\xc3\xa9"};

static uint64_t below(unsigned *state, uint64_t limit)
{
    return (uint64_t)rand_r(state) % limit;
}

static uint64_t random_value(unsigned *state, const struct ais_profile *profile,
                             const struct column *column)
{
    ais_id rows = ais_profile_count(profile, column->refers_to);

    switch (column->type) {
    case COLUMN_TEXT:
        return (uintptr_t)texts[below(state, sizeof texts / sizeof *texts)];
    case COLUMN_ID:
        return column->required ? 1 + below(state, rows) : below(state, rows + 1);
    case COLUMN_I32:
    case COLUMN_I64:
        return below(state, 6) - 2;
    case COLUMN_U64:
        if (column->rule == RULE_KEY)
            return 1 + below(state, 6);
        return below(state, 12) ? below(state, 1 << 30) << below(state, 20) : AIS_UNKNOWN;
    default:
        return below(state, column->limit ? column->limit : 2);
    }
}

static void add_row(unsigned *state, struct ais_profile *profile, const struct schema *schema)
{
    uint64_t counts[] = {1 + below(state, 9), below(state, 2), 1 + below(state, 1000)};
    struct any_row row = {0};

    for (const struct column *column = schema->columns; column->name; column++) {
        if (column->type == COLUMN_HISTOGRAM)
            *column_histogram(column, &row) = (struct ais_histogram){below(state, 490), 3, counts};
        else if (column->rule != RULE_DERIVED)
            column_set(column, &row, random_value(state, profile, column));
    }
    if (!schema->derived || !schema->derived(&row))
        profile_add(profile, schema->table, &row);
}

struct ais_profile *random_profile(unsigned seed)
{
    struct ais_profile *profile = profile_new();

    /* The second round can refer to tables that come later. */
    for (int round = 0; round < 2; round++)
        for (const struct schema *const *schema = schemas_in_order(); *schema; schema++)
            for (uint64_t rows = 1 + below(&seed, 4); rows; rows--)
                add_row(&seed, profile, *schema);
    return profile;
}
