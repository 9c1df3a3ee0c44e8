/* Source lines and inlined calls, from DWARF. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf_file.h"
#include "symbols/line_table.h"

enum {
    DEEPEST_INLINING = 32,
};

/* Why debug information that is there gives no lines, or too few. */
enum source_fault {
    SOURCE_SOUND,
    SOURCE_DAMAGED,
    SOURCE_COMPRESSED,
    SOURCE_TOO_LARGE,
    SOURCE_NO_SHARED_FILE,
    SOURCE_SPLIT,
};

struct range_index {
    struct code_range *ranges;
    size_t count;
    Dwarf_Addr longest;
};

/* A zeroed one knows nothing. Its indexes are made as lookups need them. */
struct source {
    Dwarf *dwarf;
    enum source_fault fault; /* why an address that is in no unit may yet have had one */
    struct line_sections sections;
    bool units_indexed;
    struct range_index units;
    void *decoded_units; /* a search tree */
};

/* The strings lie in the binary, and each may be NULL. */
struct source_frame {
    const char *symbol;    /* perhaps mangled */
    const char *directory; /* of the compilation */
    struct line_file file;
    unsigned line;
};

/* Takes over `dwarf`, which was begun on `file`, and is NULL if that failed. */
void source_open(struct source *source, Dwarf *dwarf, const struct elf_file *file);

/* Frees it, and keeps the reason for every later lookup. */
void source_give_up(struct source *source, enum source_fault fault);

/*
 * The function first, then what was inlined into it. Returns how many: 0 if DWARF has nothing.
 * `entry` is where the symbol table has the function start, or 0.
 */
unsigned source_frames(struct source *source, Dwarf_Addr address, Dwarf_Addr entry,
                       struct source_frame frames[static DEEPEST_INLINING],
                       enum source_fault *fault);

void source_free(struct source *source);
