/* Reading, writing and combining one column of a row, whatever its type. */
#pragma once

#include "profile/schema.h"

#include <string.h>

/* Room for a row of any table. */
struct any_row {
    _Alignas(uint64_t) char bytes[SCHEMA_ROW_BYTES];
};

static inline void *column_in(const struct column *column, const void *row)
{
    return (char *)row + column->offset;
}

static inline const char *column_text(const struct column *column, const void *row)
{
    const char *text = *(const char **)column_in(column, row);

    return text ? text : "";
}

static inline struct ais_histogram *column_histogram(const struct column *column, const void *row)
{
    return column_in(column, row);
}

static inline bool column_is_signed(const struct column *column)
{
    return column->type == COLUMN_I32 || column->type == COLUMN_I64;
}

/* A number, sign-extended, or the address of a text. Not for histograms. */
static inline uint64_t column_get(const struct column *column, const void *row)
{
    const void *field = column_in(column, row);

    switch (column->type) {
    case COLUMN_I32:
        return (uint64_t)(int64_t) * (const int32_t *)field;
    case COLUMN_U32:
    case COLUMN_ID:
        return *(const uint32_t *)field;
    case COLUMN_U16:
        return *(const uint16_t *)field;
    case COLUMN_BOOL:
        return *(const bool *)field;
    case COLUMN_TEXT:
        return (uintptr_t) * (const char *const *)field;
    default:
        return *(const uint64_t *)field;
    }
}

static inline void column_set(const struct column *column, void *row, uint64_t value)
{
    void *field = column_in(column, row);

    switch (column->type) {
    case COLUMN_I32:
    case COLUMN_U32:
    case COLUMN_ID:
        *(uint32_t *)field = (uint32_t)value;
        break;
    case COLUMN_U16:
        *(uint16_t *)field = (uint16_t)value;
        break;
    case COLUMN_BOOL:
        *(bool *)field = value != 0;
        break;
    case COLUMN_TEXT:
        *(const char **)field = (const char *)(uintptr_t)value;
        break;
    default:
        *(uint64_t *)field = value;
    }
}

static inline bool column_is_null(const struct column *column, uint64_t value)
{
    return value == AIS_UNKNOWN && column->type != COLUMN_I64;
}

/* What two values come to by the column's rule. */
uint64_t column_combine(const struct column *column, uint64_t held, uint64_t added);

/* A row in which nothing is known: texts are empty, and what can be null is. */
void row_clear(const struct schema *schema, void *row);
