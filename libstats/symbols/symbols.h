/* The functions of one ELF symbol table, by address. */
#pragma once

#include "symbols/elf_file.h"

/* A zeroed one is empty. It points into the file. */
struct symbols {
    const Elf64_Sym *entries;
    const char *names;
    size_t name_bytes;
    uint64_t first_address;
    uint64_t largest_function;
    unsigned bucket_shift;
    uint32_t bucket_count;
    uint32_t *buckets; /* the first entry that starts in each stretch of addresses */
    uint32_t *next;
};

/* `section` is ".symtab" or ".dynsym". False if there is none with a function in it. */
bool symbols_load(struct symbols *symbols, const struct elf_file *file, const char *section);
void symbols_free(struct symbols *symbols);

/* The function that covers the address, never one that is merely near; or NULL. */
const char *symbols_name(const struct symbols *symbols, uint64_t address, uint64_t *start);
