/* What saving and loading agree on. docs/saved-profiles.md describes the format. */
#pragma once

#include "profile/schema.h"

enum {
    SAVED_MAJOR = 1,
    SAVED_MINOR = 2,
    SAVED_HEADER_BYTES = 16,
};

/* The limits. */
enum {
    SAVED_TABLES = 256,
    SAVED_COLUMNS = 1024, /* in a table */
    SAVED_NAME_BYTES = 127,
    SAVED_TEXT_BYTES = 1 << 20,
    SAVED_STACK_DEPTH = 4096,

    /* What ais-stats saves packs to 1/229 at best. */
    SAVED_EXPANSION = 256,

    /*
     * Excess is what no run of this release gives: values that it does not know, rows that repeat a
     * key, and texts past these lengths, which count once for each row that would show them.
     */
    SAVED_EXCESS_BYTES = 64 << 20,
    SAVED_USUAL_TEXT_BYTES = 8 << 10,
    SAVED_USUAL_COMMAND_BYTES = 20 << 10, /* 4 KiB, with every byte quoted */
};
#define SAVED_MEMORY_BYTES                                                \
    (UINT64_C(2) << 30) /* of the rows, texts and histograms, once loaded \
                         */

enum encoding {
    ENCODED_COUNT = 'u',
    ENCODED_SIGNED = 's',
    ENCODED_TEXT = 't',
    ENCODED_REFERENCE = 'r',
    ENCODED_HISTOGRAM = 'h',
};

static inline enum encoding encoding_of(const struct column *column)
{
    switch (column->type) {
    case COLUMN_I32:
    case COLUMN_I64:
        return ENCODED_SIGNED;
    case COLUMN_TEXT:
        return ENCODED_TEXT;
    case COLUMN_ID:
        return ENCODED_REFERENCE;
    case COLUMN_HISTOGRAM:
        return ENCODED_HISTOGRAM;
    default:
        return ENCODED_COUNT;
    }
}
