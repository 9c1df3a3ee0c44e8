#include "unwind/module.h"

#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

#include "unwind/memo.h"
#include "unwind/memory.h"

enum {
    HEADERS_BYTES = 4096,
    /* How far below its dynamic section an object with a load address of its own may start. */
    HEADER_SEARCH_PAGES = 4096,
};

static const Elf64_Phdr *program_headers(const Elf64_Ehdr *header)
{
    return (const Elf64_Phdr *)((const char *)header + header->e_phoff);
}

/* Copies the headers that are at `address`, if they are those of the object. */
static bool read_headers(Elf64_Ehdr *header, uintptr_t address, const struct link_map *link)
{
    if (!memory_read(header, address, HEADERS_BYTES) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_phoff % 8 ||
        header->e_phoff > HEADERS_BYTES ||
        header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) > HEADERS_BYTES)
        return false;
    for (unsigned i = 0; i < header->e_phnum; i++) {
        const Elf64_Phdr *part = &program_headers(header)[i];

        if (part->p_type == PT_DYNAMIC)
            return link->l_addr + part->p_vaddr == (uintptr_t)link->l_ld;
    }
    return false;
}

/* Returns where they are, or 0. */
static uintptr_t find_headers(Elf64_Ehdr *header, const struct link_map *link)
{
    /* Only a program that is not position-independent is loaded with no bias. */
    uintptr_t address = link->l_addr ? link->l_addr : page_floor(getauxval(AT_PHDR));

    if (read_headers(header, address, link))
        return address;
    address = page_floor((uintptr_t)link->l_ld);
    if (!page_is_readable(address))
        return 0;
    for (unsigned i = 0; i < HEADER_SEARCH_PAGES && address > link->l_addr; i++) {
        if (read_headers(header, address, link))
            return address;
        address -= SMALLEST_PAGE;
    }
    return 0;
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

bool module_describe(struct module *module, const struct link_map *link, void *buffer)
{
    Elf64_Ehdr *header = buffer;

    module->start = find_headers(header, link);
    if (!module->start)
        return false;
    module->bias = link->l_addr;
    module->dynamic = (uintptr_t)link->l_ld;
    module->name = (uintptr_t)link->l_name;
    module->entry_point = module->bias + header->e_entry;
    module->fingerprint = rprof_fingerprint(header, HEADERS_BYTES);

    for (unsigned i = 0; i < header->e_phnum; i++) {
        const Elf64_Phdr *part = &program_headers(header)[i];
        uintptr_t address = module->bias + part->p_vaddr;

        if (part->p_type == PT_LOAD && !module->first_mapping_end)
            module->first_mapping_end = address + part->p_filesz;
        if (part->p_type == PT_LOAD && part->p_flags & PF_X)
            module->end = address + part->p_memsz;
        if (part->p_type == PT_GNU_EH_FRAME)
            module_find_table(module, address, part->p_memsz);
        if (part->p_type == PT_NOTE && !module->build_id_bytes)
            find_build_id(module, part, (uint8_t *)buffer + HEADERS_BYTES);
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
