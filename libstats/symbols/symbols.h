/* The functions, or else the variables, of one ELF symbol table, by address. */
#pragma once

#include "symbols/elf_file.h"

/* A stretch of addresses. */
struct symbol_bucket {
    uint64_t reach; /* the farthest end of the entries that start here or earlier */
    uint32_t first; /* of those that start here */
};

/* A zeroed one is empty. It points into the file. */
struct symbols {
    const Elf64_Sym *entries;
    uint32_t count;
    bool of_variables;
    const char *names;
    size_t name_bytes;
    uint64_t first_address;
    unsigned bucket_shift;
    uint32_t bucket_count;
    struct symbol_bucket *buckets;
    uint32_t *next;
};

/* `section` is ".symtab" or ".dynsym". False if there is none with a function in it. */
bool symbols_load(struct symbols *symbols, const struct elf_file *file, const char *section);
void symbols_index_variables(struct symbols *variables, const struct symbols *functions);
void symbols_free(struct symbols *symbols);

/* The symbol that covers the address, never one that is merely near; or NULL. */
const char *symbols_name(const struct symbols *symbols, uint64_t address, uint64_t *start);
