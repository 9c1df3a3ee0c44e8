/* Chained by address rather than sorted, which for libtorch would take longer than the report. */
#include "symbols/symbols.h"

#include <stdlib.h>
#include <string.h>

static bool is_wanted(const struct symbols *symbols, const Elf64_Sym *entry)
{
    unsigned type = ELF64_ST_TYPE(entry->st_info);
    /* Assembly code may give a function a size and no type. */
    bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE;

    return (symbols->of_variables ? type == STT_OBJECT : is_function) && entry->st_size &&
           entry->st_shndx != SHN_UNDEF && entry->st_name && entry->st_name < symbols->name_bytes;
}

static bool index_by_address(struct symbols *symbols)
{
    uint32_t count = symbols->count;
    uint64_t last = 0;

    symbols->first_address = UINT64_MAX;
    for (const Elf64_Sym *entry = symbols->entries + 1; entry < symbols->entries + count; entry++) {
        if (!is_wanted(symbols, entry))
            continue;
        if (entry->st_value < symbols->first_address)
            symbols->first_address = entry->st_value;
        if (entry->st_value > last)
            last = entry->st_value;
    }
    if (symbols->first_address > last)
        return false;
    while ((last - symbols->first_address) >> symbols->bucket_shift > count / 8 + 1)
        symbols->bucket_shift++;
    symbols->bucket_count = ((last - symbols->first_address) >> symbols->bucket_shift) + 1;
    symbols->buckets =
        calloc(1, symbols->bucket_count * sizeof(*symbols->buckets) + count * sizeof(uint32_t));
    if (!symbols->buckets)
        return false;
    symbols->next = (uint32_t *)(symbols->buckets + symbols->bucket_count);
    for (uint32_t i = 1; i < count; i++) {
        const Elf64_Sym *entry = &symbols->entries[i];

        if (!is_wanted(symbols, entry))
            continue;

        struct symbol_bucket *bucket =
            &symbols->buckets[(entry->st_value - symbols->first_address) >> symbols->bucket_shift];

        symbols->next[i] = bucket->first;
        bucket->first = i;
        if (entry->st_value + entry->st_size > bucket->reach)
            bucket->reach = entry->st_value + entry->st_size;
    }
    for (uint32_t i = 1; i < symbols->bucket_count; i++)
        if (symbols->buckets[i].reach < symbols->buckets[i - 1].reach)
            symbols->buckets[i].reach = symbols->buckets[i - 1].reach;
    return true;
}

bool symbols_load(struct symbols *symbols, const struct elf_file *file, const char *section)
{
    struct elf_section table;

    *symbols = (struct symbols){0};
    if (!elf_file_section(file, section, &table) || gelf_getclass(file->elf) != ELFCLASS64)
        return false;

    Elf_Data *entries = elf_getdata(table.section, NULL);
    Elf_Data *names = elf_getdata(elf_getscn(file->elf, table.header.sh_link), NULL);

    if (!entries || entries->d_type != ELF_T_SYM || !entries->d_buf || !names || !names->d_buf ||
        !names->d_size || ((const char *)names->d_buf)[names->d_size - 1] ||
        entries->d_size / sizeof(Elf64_Sym) > INT32_MAX)
        return false;
    symbols->entries = entries->d_buf;
    symbols->names = names->d_buf;
    symbols->name_bytes = names->d_size;
    symbols->count = entries->d_size / sizeof(Elf64_Sym);
    return index_by_address(symbols);
}

void symbols_index_variables(struct symbols *variables, const struct symbols *functions)
{
    *variables = (struct symbols){functions->entries, functions->count, true, functions->names,
                                  functions->name_bytes};
    if (variables->entries)
        index_by_address(variables);
}

void symbols_free(struct symbols *symbols)
{
    free(symbols->buckets);
    *symbols = (struct symbols){0};
}

/* Of a function's aliases, the one that a programmer would have written: read, not __libc_read. */
static uint64_t obscurity(const struct symbols *symbols, const Elf64_Sym *entry)
{
    const char *name = symbols->names + entry->st_name;
    bool local = ELF64_ST_BIND(entry->st_info) == STB_LOCAL;

    return (uint64_t)strspn(name, "_") << 33 | (uint64_t)local << 32 | strcspn(name, "@");
}

static bool is_better(const struct symbols *symbols, const Elf64_Sym *entry, const Elf64_Sym *best)
{
    if (!best || entry->st_value != best->st_value)
        return !best || entry->st_value > best->st_value;
    return obscurity(symbols, entry) < obscurity(symbols, best);
}

const char *symbols_name(const struct symbols *symbols, uint64_t address, uint64_t *start)
{
    const Elf64_Sym *best = NULL;

    if (!symbols->buckets || address < symbols->first_address)
        return NULL;

    uint64_t end = (address - symbols->first_address) >> symbols->bucket_shift;

    end = end < symbols->bucket_count ? end + 1 : symbols->bucket_count;
    while (!best && end-- && symbols->buckets[end].reach > address) {
        for (uint32_t i = symbols->buckets[end].first; i; i = symbols->next[i]) {
            const Elf64_Sym *entry = &symbols->entries[i];

            if (address >= entry->st_value && address - entry->st_value < entry->st_size &&
                is_better(symbols, entry, best))
                best = entry;
        }
    }
    if (!best)
        return NULL;
    *start = best->st_value;
    return symbols->names + best->st_name;
}
