/* Which function of another binary an instruction calls, by the PLT and the GOT. */
#pragma once

#include "symbols/elf_file.h"

enum {
    MOST_CODE_SECTIONS = 4,
    RELOCATION_TABLES = 2,
};

/* A zeroed one knows of no call. It points into the file. */
struct imports {
    unsigned machine;
    struct elf_bytes code[MOST_CODE_SECTIONS];
    struct elf_bytes relocations[RELOCATION_TABLES];
    struct elf_bytes symbols;
    struct elf_bytes names;
};

void imports_load(struct imports *imports, const struct elf_file *file);

/* The symbol that the instruction before `return_address` calls, or NULL. */
const char *imports_callee(const struct imports *imports, uint64_t return_address);
