#include "profile/column.h"

#include "base/counts.h"

static bool is_absent(const struct column *column, uint64_t value)
{
    if (column->type == COLUMN_TEXT)
        return !value || !*(const char *)(uintptr_t)value;
    if (column->type == COLUMN_ID || column->rule == RULE_LEAST)
        return !value || value == AIS_UNKNOWN;
    return column_is_null(column, value);
}

static bool is_below(const struct column *column, uint64_t a, uint64_t b)
{
    return column_is_signed(column) ? (int64_t)a < (int64_t)b : a < b;
}

uint64_t column_combine(const struct column *column, uint64_t held, uint64_t added)
{
    if (column->rule == RULE_KEY || column->rule == RULE_DERIVED || is_absent(column, added))
        return held;
    if (is_absent(column, held))
        return added;
    if (column->type == COLUMN_TEXT || column->type == COLUMN_ID)
        return added;

    switch (column->rule) {
    case RULE_SUM:
        return column_is_signed(column) ? held + added : count_sum(held, added);
    case RULE_MAX:
        return is_below(column, held, added) ? added : held;
    case RULE_MIN:
    case RULE_LEAST:
        return is_below(column, added, held) ? added : held;
    case RULE_FLAGS:
        return held | added;
    default:
        return added;
    }
}

void row_clear(const struct schema *schema, void *row)
{
    memset(row, 0, schema->row_bytes);
    for (const struct column *column = schema->columns; column->name; column++) {
        if (column->type == COLUMN_TEXT)
            column_set(column, row, (uintptr_t) "");
        else if (column->rule != RULE_DERIVED &&
                 (column->type == COLUMN_U64 || column->type == COLUMN_I32))
            column_set(column, row, AIS_UNKNOWN);
    }
}
