/* Source lines and inlined calls, from DWARF. */
#pragma once

#include <elfutils/libdw.h>

enum {
    DEEPEST_INLINING = 32,
};

struct range_index {
    struct code_range *ranges;
    size_t count;
    Dwarf_Addr longest;
};

/* A zeroed one knows nothing. Its indexes are made as lookups need them. */
struct source {
    Dwarf *dwarf;
    bool units_indexed;
    struct range_index units;
    void *functions; /* a search tree, with an index for each unit */
};

/* The strings are libdw's, and each may be NULL. */
struct source_frame {
    const char *symbol; /* perhaps mangled */
    const char *directory;
    const char *file;
    unsigned line;
};

/* The function first, then what was inlined into it. Returns how many: 0 if DWARF has nothing. */
unsigned source_frames(struct source *source, Dwarf_Addr address,
                       struct source_frame frames[static DEEPEST_INLINING]);

void source_free(struct source *source);
