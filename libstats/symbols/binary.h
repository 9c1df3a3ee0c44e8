/* One binary, with its debug files and the addresses that have been named in it. */
#pragma once

#include "symbols/debug_file.h"
#include "symbols/go_table.h"
#include "symbols/imports.h"
#include "symbols/outline.h"
#include "symbols/source.h"
#include "symbols/symbols.h"

enum source_lines {
    LINES_AUTO, /* all, but for system libraries whose debug files are slow to unpack */
    LINES_ALL,
    LINES_NONE,
};

struct binary {
    /* What it was found as. */
    uint32_t serial;
    uid_t uid;
    char *path;
    struct build_id build_id;
    uint64_t fingerprint;

    struct elf_file file; /* closed if only its debug file is left */
    struct elf_file debug;
    struct elf_file shared_debug;
    Dwarf *shared_dwarf;
    struct symbols all_symbols;
    struct symbols exported_symbols;
    struct symbols variables; /* indexed when one is first asked for */
    struct outline outline;
    struct imports imports;
    struct go_table go;
    struct source source;
    Dwarf_CFI *unwind_tables;
    void *resolved; /* a search tree */
};

struct resolved_frame {
    char *name;
    char *source; /* "" if unknown */
    unsigned line;
    /* Its row in the profile that it was last pushed in, since many stacks share a frame. */
    uint32_t location;
    uint64_t profile_serial;
};

/* The function, then what was inlined into it. */
struct resolved {
    uint64_t address;
    enum source_fault fault;
    bool is_stripped; /* so that its name is only an offset */
    unsigned count;
    struct resolved_frame frames[];
};

/* Reads the tables of `file`, and of its debug file. False if there is neither. */
bool binary_load(struct binary *binary, struct debug_search *search, const struct access *access,
                 enum source_lines lines);
void binary_free(struct binary *binary);

bool binary_is_intact(const struct binary *binary);

/* Good for as long as the binary is. NULL if nothing is known of the address. */
struct resolved *binary_resolve(struct binary *binary, uint64_t address);
void binary_forget_resolved(struct binary *binary);

/* The symbol of the variable that covers the address, or NULL. */
const char *binary_variable(struct binary *binary, uint64_t address, uint64_t *start);
