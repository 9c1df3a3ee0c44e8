#include "unwind/module.h"

#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

#include "platform/memory.h"
#include "unwind/memo.h"

enum {
    HEADERS_BYTES = 4096,
    LOADER_ENTRY_WORDS = 192,
};

/* How a buffer is used while a module is described. */
struct headers {
    union {
        Elf64_Ehdr file;
        uint8_t first_page[HEADERS_BYTES];
    };
    unsigned part_count;
    Elf64_Phdr parts[HEADERS_BYTES / sizeof(Elf64_Phdr)];
    union {
        uintptr_t loader_entry[LOADER_ENTRY_WORDS];
        uint8_t notes[HEADERS_BYTES];
    };
};

_Static_assert(sizeof(struct headers) <= MODULE_BUFFER_BYTES, "they fit");

static const Elf64_Phdr *first_part(const struct headers *headers, unsigned type)
{
    for (unsigned i = 0; i < headers->part_count; i++) {
        if (headers->parts[i].p_type == type)
            return &headers->parts[i];
    }
    return NULL;
}

static bool read_file_header(struct headers *headers, uintptr_t address)
{
    return memory_read(headers->first_page, address, HEADERS_BYTES) &&
           memcmp(headers->file.e_ident, ELFMAG, SELFMAG) == 0;
}

/* Copies the program headers that are at `address`, if they are those of the object. */
static bool read_parts(struct headers *headers, uintptr_t address, unsigned count,
                       const struct link_map *link)
{
    if (!count || count > countof(headers->parts) ||
        !memory_read(headers->parts, address, count * sizeof(Elf64_Phdr)))
        return false;
    headers->part_count = count;

    const Elf64_Phdr *dynamic = first_part(headers, PT_DYNAMIC);

    return dynamic && link->l_addr + dynamic->p_vaddr == (uintptr_t)link->l_ld;
}

/* In the private part of the loader's entry, their address stands two words before their count. */
static bool read_parts_from_loader(struct headers *headers, const struct loader_entry *entry)
{
    uintptr_t *words = headers->loader_entry;
    size_t bytes = memory_read_some(words, entry->address, sizeof(headers->loader_entry));

    for (size_t i = 2; i < bytes / sizeof(*words); i++) {
        if (read_parts(headers, words[i - 2], (Elf64_Half)words[i], &entry->link))
            return true;
    }
    return false;
}

/* Returns where the object starts, or 0. */
static uintptr_t find_headers(struct headers *headers, const struct loader_entry *entry)
{
    const struct link_map *link = &entry->link;
    /* Only a program that is not position-independent is loaded with no bias. */
    uintptr_t start = link->l_addr ? link->l_addr : page_floor(getauxval(AT_PHDR));

    if (read_file_header(headers, start) &&
        read_parts(headers, start + headers->file.e_phoff, headers->file.e_phnum, link))
        return start;

    /* It has a load address of its own, or a tool such as BOLT or patchelf has moved them. */
    const Elf64_Phdr *first =
        read_parts_from_loader(headers, entry) ? first_part(headers, PT_LOAD) : NULL;

    if (!first)
        return 0;
    start = link->l_addr + first->p_vaddr - first->p_offset;
    return read_file_header(headers, start) ? start : 0;
}

static void find_build_id(struct module *module, const Elf64_Phdr *part, uint8_t *buffer)
{
    struct bytes notes = {.at = buffer, .address = module->bias + part->p_vaddr};
    uint64_t alignment = part->p_align == 8 ? 8 : 4;

    notes.left = memory_read_some(buffer, notes.address,
                                  part->p_filesz < HEADERS_BYTES ? part->p_filesz : HEADERS_BYTES);
    while (notes.left) {
        uint64_t name_bytes = bytes_unsigned(&notes, 4);
        uint64_t id_bytes = bytes_unsigned(&notes, 4);
        uint64_t type = bytes_unsigned(&notes, 4);
        struct bytes name = bytes_take(&notes, name_bytes);

        bytes_take(&notes, -notes.address % alignment);

        struct bytes id = bytes_take(&notes, id_bytes);

        if (type == NT_GNU_BUILD_ID && !id.failed && name.left == sizeof(ELF_NOTE_GNU) &&
            memcmp(name.at, ELF_NOTE_GNU, name.left) == 0) {
            module->build_id_address = id.address;
            module->build_id_bytes =
                id.left < sizeof(module->build_id) ? id.left : sizeof(module->build_id);
            memcpy(module->build_id, id.at, module->build_id_bytes);
            return;
        }
        bytes_take(&notes, -notes.address % alignment);
    }
}

static uint64_t hash_name(const struct module *module, char *buffer)
{
    buffer[memory_read_some(buffer, module->name, PATH_MAX)] = '\0';
    return memo_mix_text(0, buffer);
}

bool module_describe(struct module *module, const struct loader_entry *entry, void *buffer)
{
    const struct link_map *link = &entry->link;
    struct headers *headers = buffer;

    module->start = find_headers(headers, entry);
    if (!module->start)
        return false;
    module->bias = link->l_addr;
    module->dynamic = (uintptr_t)link->l_ld;
    module->name = (uintptr_t)link->l_name;
    module->entry_point = module->bias + headers->file.e_entry;
    module->fingerprint = rprof_fingerprint(headers->first_page, HEADERS_BYTES);

    for (unsigned i = 0; i < headers->part_count; i++) {
        const Elf64_Phdr *part = &headers->parts[i];
        uintptr_t address = module->bias + part->p_vaddr;

        if (part->p_type == PT_LOAD && !module->first_mapping_end)
            module->first_mapping_end = address + part->p_filesz;
        if (part->p_type == PT_LOAD && part->p_flags & PF_X && address >= module->end)
            module->end = address + part->p_memsz;
        if (part->p_type == PT_LOAD && part->p_flags & PF_W)
            module->data_end = address + part->p_memsz;
        if (part->p_type == PT_GNU_EH_FRAME)
            module_find_table(module, address, part->p_memsz);
        if (part->p_type == PT_NOTE && !module->build_id_bytes)
            find_build_id(module, part, headers->notes);
    }
    if (!module->build_id_bytes)
        module->name_hash = hash_name(module, buffer);
    module->is_agent = link->l_ld == _DYNAMIC;
    return true;
}

bool module_is_loaded(const struct module *module, void *buffer)
{
    if (module->build_id_bytes)
        return memory_read(buffer, module->build_id_address, module->build_id_bytes) &&
               memcmp(buffer, module->build_id, module->build_id_bytes) == 0;
    return memory_read(buffer, module->start, RPROF_FINGERPRINT_BYTES) &&
           rprof_fingerprint(buffer, RPROF_FINGERPRINT_BYTES) == module->fingerprint &&
           hash_name(module, buffer) == module->name_hash;
}
