#include "python/code.h"

enum {
    LONGEST_TABLE = 1 << 20,
    NO_LINE_IN_PAIR = -128,

    /* The forms of an entry, from 3.11 on. Those below the first keep the line. */
    FORM_SAME_LINE = 10, /* the next two add 1 and 2 */
    FORM_NO_COLUMNS = 13,
    FORM_LONG = 14,
    FORM_NO_LINE = 15,
    ENTRY_START = 0x80,
};

struct table {
    struct window *window;
    uintptr_t at;
    uintptr_t end;
};

static uint8_t next_byte(struct table *table)
{
    uint8_t byte = 0;

    if (table->at < table->end && !window_read(table->window, &byte, table->at++, 1))
        table->at = table->end;
    return byte;
}

/* 3.10: pairs of a length in bytes and a change of line. */
static int64_t line_in_pairs(struct table *table, int64_t line, int64_t index)
{
    for (int64_t end = 0; table->at < table->end;) {
        end += next_byte(table);

        int change = (next_byte(table) ^ 0x80) - 0x80;

        line += change == NO_LINE_IN_PAIR ? 0 : change;
        if (2 * index < end)
            return change == NO_LINE_IN_PAIR ? 0 : line;
    }
    return 0;
}

/* Six bits a byte, least significant first, with the sign in the lowest bit. */
static int64_t next_change(struct table *table)
{
    uint64_t value = 0;
    uint8_t byte = 0x40;

    for (unsigned shift = 0; byte & 0x40 && shift < 36; shift += 6) {
        byte = next_byte(table);
        value |= (uint64_t)(byte & 0x3f) << shift;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* An entry's first byte holds its form and its length in code units. Columns are skipped. */
static int64_t line_in_entries(struct table *table, int64_t line, int64_t index)
{
    for (int64_t end = 0; table->at < table->end;) {
        uint8_t byte = next_byte(table);
        unsigned form = byte >> 3 & 15;

        if (!(byte & ENTRY_START))
            continue;
        if (form == FORM_NO_COLUMNS || form == FORM_LONG)
            line += next_change(table);
        else if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
            line += form - FORM_SAME_LINE;
        end += (byte & 7) + 1;
        if (index < end)
            return form == FORM_NO_LINE ? 0 : line;
    }
    return 0;
}

uint32_t python_line(const struct python_layout *layout, struct window *window, uintptr_t object,
                     int32_t first_line, int64_t index)
{
    uint64_t length;

    window_close(window);
    if (!window_read(window, &length, object + OBJECT_LENGTH, sizeof(length)))
        return 0;

    struct table table = {window, object + BYTES_CONTENT};

    table.end = table.at + (length < LONGEST_TABLE ? length : LONGEST_TABLE);

    int64_t line = layout->code_instructions == ABSENT ? line_in_pairs(&table, first_line, index)
                                                       : line_in_entries(&table, first_line, index);

    return line > 0 && line <= INT32_MAX ? line : 0;
}
