/* Where the functions of a stripped binary begin and end, by its unwind tables. */
#pragma once

#include "symbols/elf_file.h"

/* A zeroed one is empty. It points into the file. */
struct outline {
    struct elf_bytes index; /* .eh_frame_hdr */
    struct elf_bytes entries;
    uint64_t stubs_start; /* the PLT, in all its sections */
    uint64_t stubs_end;
};

void outline_load_functions(struct outline *outline, const struct elf_file *file);
void outline_load_stubs(struct outline *outline, const struct elf_file *file);

/* False if no function covers the address. */
bool outline_function(const struct outline *outline, uint64_t address, uint64_t *start);
