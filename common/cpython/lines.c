/* From an instruction to its line, by a code object's table. */
#include "cpython/frames.h"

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
    struct cpython_reader *reader;
    uintptr_t at;
    uintptr_t end;
    size_t taken; /* of the reader's buffer */
    size_t buffered;
};

static uint8_t next_byte(struct table *table)
{
    uint8_t *buffer = table->reader->buffer;

    if (table->taken >= table->buffered) {
        table->taken = 0;
        table->buffered =
            cpython_copy_some(table->reader, buffer, table->at, sizeof(table->reader->buffer));
    }
    if (!table->buffered || table->at >= table->end) {
        table->at = table->end;
        return 0;
    }
    table->at++;
    return buffer[table->taken++];
}

/* Until 3.9: pairs of a distance in bytes and the change of line that happens there. */
static int64_t line_in_steps(struct table *table, int64_t line, int64_t offset)
{
    for (int64_t start = 0; table->at < table->end;) {
        start += next_byte(table);
        if (start > offset)
            break;
        line += (next_byte(table) ^ 0x80) - 0x80;
    }
    return line;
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

/* Without the GIL, each thread runs a copy of the instructions, which it specializes. */
static uintptr_t first_instruction(struct cpython_reader *reader, const struct cpython_link *link)
{
    const struct cpython_layout *layout = &reader->python->layout;

    if (!link->copy_index)
        return reader->code_address + layout->code_instructions;
    return cpython_word(reader, word_at(reader->code, layout->code_copies) +
                                    (1 + (uint64_t)link->copy_index) * sizeof(uintptr_t));
}

/* In two-byte code units, but until 3.9 in bytes; negative before the first line. */
static int64_t instruction_index(struct cpython_reader *reader, const struct cpython_link *link)
{
    const struct cpython_layout *layout = &reader->python->layout;

    if (layout->code_instructions == ABSENT)
        return (int64_t)link->instruction;

    int64_t index = (int64_t)(link->instruction - first_instruction(reader, link)) / 2;

    return link->is_generator || index >= int_at(reader->code, layout->code_first_traceable) ? index
                                                                                             : -1;
}

int32_t cpython_line(struct cpython_reader *reader, const struct cpython_link *link)
{
    const struct cpython_layout *layout = &reader->python->layout;
    int64_t index = instruction_index(reader, link), line = cpython_first_line(reader);

    /* A frame that is placed by its order cannot be left out. */
    if (index < 0)
        return link->anchor == ANCHOR_BY_ORDER ? 0 : LINE_HIDDEN;

    uintptr_t object = word_at(reader->code, layout->code_line_table) + layout->object_header;
    /* One copy has the length and, as a rule, all of the table. */
    size_t copied = cpython_copy_some(reader, reader->buffer, object, sizeof(reader->buffer));
    uint64_t length = copied < BYTES_CONTENT ? 0 : word_at(reader->buffer, OBJECT_LENGTH);
    struct table table = {reader, object + BYTES_CONTENT, .taken = BYTES_CONTENT,
                          .buffered = copied};

    table.end = table.at + (length < LONGEST_TABLE ? length : LONGEST_TABLE);
    if (layout->minor <= 9)
        line = line_in_steps(&table, line, index);
    else if (layout->minor == 10)
        line = line_in_pairs(&table, line, index);
    else
        line = line_in_entries(&table, line, index);
    return line > 0 && line <= INT32_MAX ? (int32_t)line : 0;
}
