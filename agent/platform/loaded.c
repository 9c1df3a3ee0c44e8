#include "platform/loaded.h"

#include <sys/auxv.h>

#include "platform/kernel.h"
#include "platform/memory.h"

/* A weak reference does not make the dynamic loader one of the agent's needed libraries. */
#pragma weak _r_debug

/* So that its address needs no relocation. */
extern INTERNAL Elf64_Dyn _DYNAMIC[]; /* NOLINT(readability-redundant-declaration) */
extern INTERNAL const Elf64_Ehdr __ehdr_start;
extern INTERNAL const char _end[];

enum {
    VERSION_HIDDEN = 0x8000,
};

struct tables {
    const Elf64_Sym *symbols;
    const char *names;
    const Elf64_Half *versions;
    const uint32_t *gnu_hash;
    const uint32_t *sysv_hash;
};

/* Without libc. If the loader was run as the program, it is the one with the headers. */
static const Elf64_Ehdr *loader_header(void)
{
    Elf64_auxv_t entries[64];
    long bytes = kernel_read_file("/proc/self/auxv", (char *)entries, sizeof(entries));
    uintptr_t base = 0, headers = 0;

    for (long i = 0; i < bytes / (long)sizeof(*entries); i++) {
        if (entries[i].a_type == AT_BASE)
            base = entries[i].a_un.a_val;
        else if (entries[i].a_type == AT_PHDR)
            headers = entries[i].a_un.a_val;
    }
    return (const Elf64_Ehdr *)(base ? base : page_floor(headers));
}

static COLD const struct link_map *first_before_relocation(void)
{
    const Elf64_Ehdr *header = loader_header();
    struct link_map loader = {.l_addr = (uintptr_t)header};

    for (unsigned i = 0; header && i < header->e_phnum; i++) {
        const Elf64_Phdr *part = (const Elf64_Phdr *)(loader.l_addr + header->e_phoff) + i;

        if (part->p_type == PT_DYNAMIC)
            loader.l_ld = (void *)(loader.l_addr + part->p_vaddr);
    }

    const struct r_debug *debug = loaded_symbol(&loader, "_r_debug");

    return debug ? debug->r_map : NULL;
}

bool loaded_agent_is_relocated(void)
{
    return &_r_debug;
}

bool loaded_is_in_agent(uintptr_t address)
{
    return address >= (uintptr_t)&__ehdr_start && address < (uintptr_t)_end;
}

const struct link_map *loaded_first(void)
{
    return likely(loaded_agent_is_relocated()) ? _r_debug.r_map : first_before_relocation();
}

const struct link_map *loaded_agent(void)
{
    const struct link_map *object = loaded_first();

    while (object && object->l_ld != _DYNAMIC)
        object = object->l_next;
    return object;
}

Elf64_Xword loaded_value(const struct link_map *object, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    }
    return 0;
}

/* The loader relocates a dynamic section only if it is writable, unlike the vDSO's. */
static const void *table_at(const struct link_map *object, Elf64_Addr value)
{
    return (const void *)(value < object->l_addr ? value + object->l_addr : value);
}

const void *loaded_table(const struct link_map *object, Elf64_Sxword tag)
{
    Elf64_Addr value = loaded_value(object, tag);

    return value ? table_at(object, value) : 0;
}

static struct tables tables_of(const struct link_map *object)
{
    struct tables tables = {0};

    for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        const void *table = table_at(object, entry->d_un.d_ptr);

        if (entry->d_tag == DT_SYMTAB)
            tables.symbols = table;
        else if (entry->d_tag == DT_STRTAB)
            tables.names = table;
        else if (entry->d_tag == DT_VERSYM)
            tables.versions = table;
        else if (entry->d_tag == DT_GNU_HASH)
            tables.gnu_hash = table;
        else if (entry->d_tag == DT_HASH)
            tables.sysv_hash = table;
    }
    return tables;
}

/* Not strcmp: a sanitizer that has replaced it may still be starting. */
static bool same_name(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

/* Keeps the better of two candidates. Some symbols, such as __xstat, have no default version. */
static uint32_t better(const struct tables *tables, const char *name, uint32_t best, uint32_t index)
{
    const Elf64_Sym *symbol = &tables->symbols[index];

    if (symbol->st_shndx == SHN_UNDEF || !same_name(tables->names + symbol->st_name, name))
        return best;
    return best && tables->versions && tables->versions[index] & VERSION_HIDDEN ? best : index;
}

static uint32_t search_gnu(const struct tables *tables, const char *name)
{
    const uint32_t *table = tables->gnu_hash;
    uint32_t bucket_count = table[0], first_hashed = table[1], filter_words = table[2];
    const uint32_t *buckets = table + 4 + filter_words * 2;
    const uint32_t *hashes = buckets + bucket_count - first_hashed;
    uint32_t hash = 5381, best = 0;

    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        if ((hashes[index] | 1) == (hash | 1))
            best = better(tables, name, best, index);
        if (hashes[index] & 1)
            break;
    }
    return best;
}

static uint32_t search_sysv(const struct tables *tables, const char *name)
{
    uint32_t bucket_count = tables->sysv_hash[0];
    const uint32_t *buckets = tables->sysv_hash + 2;
    const uint32_t *chains = buckets + bucket_count;
    uint32_t hash = 0, best = 0;

    for (const char *at = name; *at; at++) {
        hash = (hash << 4) + (unsigned char)*at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index;
         index = chains[index])
        best = better(tables, name, best, index);
    return best;
}

const Elf64_Sym *loaded_symbol_entry(const struct link_map *object, const char *name)
{
    struct tables tables = tables_of(object);

    if (!tables.symbols || !tables.names || !(tables.gnu_hash || tables.sysv_hash))
        return 0;

    uint32_t index = tables.gnu_hash ? search_gnu(&tables, name) : search_sysv(&tables, name);

    return index ? &tables.symbols[index] : 0;
}

size_t loaded_symbol_bytes(const struct link_map *object, const char *name)
{
    const Elf64_Sym *symbol = loaded_symbol_entry(object, name);

    return symbol ? symbol->st_size : 0;
}

void *loaded_symbol(const struct link_map *object, const char *name)
{
    const Elf64_Sym *symbol = loaded_symbol_entry(object, name);

    if (!symbol)
        return 0;

    void *address = (void *)(object->l_addr + symbol->st_value);

    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP));
    return address;
}

const Elf64_Phdr *loaded_part(const struct dl_phdr_info *object, unsigned type, uintptr_t address)
{
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *part = &object->dlpi_phdr[i];

        if (part->p_type == type && address - object->dlpi_addr - part->p_vaddr < part->p_memsz)
            return part;
    }
    return NULL;
}
