/*
 * The line table of one compilation unit. libdw sorts all of its rows by address, which mixes those
 * of the functions that the linker dropped, and left at address 0, with those of the real code.
 */
#pragma once

#include "base/buffer.h"

/* From the first byte of a file's code to its last. */
struct code_span {
    uint64_t start;
    uint64_t end;
};

/* Linkers put what they drop at 0, at 1, or just below 2^64. */
static inline bool code_span_holds(struct code_span code, uint64_t start, uint64_t end)
{
    return code.start <= start && start < end && end <= code.end;
}

struct line_row {
    uint64_t address;
    uint32_t file;
    uint32_t line;
};

/* The strings lie in the sections. */
struct line_file {
    const char *name;
    const char *folder; /* NULL if it is not known */
};

/* A zeroed one is empty. */
struct line_table {
    struct buffer files;
    struct buffer rows;
    struct buffer sequences;
};

struct dwarf_section {
    const uint8_t *bytes;
    size_t length;
};

/* What a binary's tables are decoded from. */
struct line_sections {
    struct dwarf_section lines;
    struct dwarf_section strings;
    struct dwarf_section line_strings;
    struct code_span code;
};

/* Decodes the table at `offset`. `folder` is its unit's, or NULL. False if it is damaged. */
bool line_table_load(struct line_table *table, const struct line_sections *sections,
                     uint64_t offset, const char *folder);

/* Its name is NULL if there is none of that number. */
struct line_file line_table_file(const struct line_table *table, uint64_t number);

/* NULL if no row covers the address. */
const struct line_row *line_table_find(const struct line_table *table, uint64_t address);

void line_table_free(struct line_table *table);
