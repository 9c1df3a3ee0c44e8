#include "symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* About 5 ms of unpacking. libc's debug file holds ten times as much. */
    QUICKLY_UNPACKED_BYTES = 1 << 20,
};

static const uint64_t most_dwarf_bytes = (uint64_t)4 << 30;

static bool has_dwarf(const struct elf_file *file)
{
    struct elf_section section;

    return elf_file_section(file, ".debug_info", &section) ||
           elf_file_section(file, ".zdebug_info", &section);
}

/* libdw copies or unpacks every section as it starts, unless it is mapped. */
static uint64_t bytes_to_load(const struct elf_file *file, bool only_packed)
{
    uint64_t total = 0;

    for (struct elf_section section = {0}; elf_file_next_section(file, &section);) {
        uint64_t bytes = only_packed || file->mapped ? 0 : section.header.sh_size;

        if (strncmp(section.name, ".debug_", 7) != 0 && strncmp(section.name, ".zdebug_", 8) != 0)
            continue;
        /* DWARF packs to about a third. Its header would tell, but reading that reads it all. */
        if (section.header.sh_flags & SHF_COMPRESSED || section.name[1] == 'z')
            bytes = 3 * section.header.sh_size;
        total += bytes < most_dwarf_bytes ? bytes : most_dwarf_bytes;
    }
    return total;
}

static bool is_system_library(const char *path)
{
    return (strncmp(path, "/usr/lib", 8) == 0 || strncmp(path, "/lib", 4) == 0) &&
           strstr(strrchr(path, '/'), ".so");
}

static Dwarf *open_dwarf(const struct elf_file *file)
{
    return bytes_to_load(file, false) < most_dwarf_bytes
               ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL)
               : NULL;
}

/* Left to itself, libdw would open whatever path the debug file names, with the reader's rights. */
static bool attach_shared_dwarf(struct binary *binary, struct debug_search *search,
                                const struct access *access)
{
    const char *name;
    const void *id_bytes;
    ssize_t length = dwelf_dwarf_gnu_debugaltlink(binary->source.dwarf, &name, &id_bytes);

    if (length <= 0)
        return length == 0;

    struct build_id id = build_id_of(id_bytes, length);

    if (!debug_file_shared(search, access, name, &id, binary->path, &binary->shared_debug))
        return false;
    binary->shared_dwarf = open_dwarf(&binary->shared_debug);
    if (!binary->shared_dwarf ||
        dwelf_dwarf_gnu_debugaltlink(binary->shared_dwarf, &name, &id_bytes))
        return false;
    dwarf_setalt(binary->source.dwarf, binary->shared_dwarf);
    return true;
}

static void load_source(struct binary *binary, struct debug_search *search,
                        const struct access *access, enum source_lines lines)
{
    const struct elf_file *file = has_dwarf(&binary->file) ? &binary->file : &binary->debug;

    if (lines == LINES_NONE || !has_dwarf(file) ||
        (lines == LINES_AUTO && is_system_library(binary->path) &&
         bytes_to_load(file, true) > QUICKLY_UNPACKED_BYTES))
        return;
    if (bytes_to_load(file, false) >= most_dwarf_bytes) {
        source_give_up(&binary->source, SOURCE_TOO_LARGE);
        return;
    }
    source_open(&binary->source, open_dwarf(file), file);
    if (binary->source.dwarf && !attach_shared_dwarf(binary, search, access))
        source_give_up(&binary->source, SOURCE_NO_SHARED_FILE);
}

static bool find_debug_file(struct binary *binary, struct debug_search *search,
                            const struct access *access)
{
    const struct build_id *id = binary->file.elf ? &binary->file.build_id : &binary->build_id;

    return debug_file_by_id(search, access, id, &binary->debug) ||
           debug_file_by_link(search, access, &binary->file, binary->path, &binary->debug) ||
           debug_file_download(search, id, &binary->debug) ||
           debug_file_embedded(&binary->file, &binary->debug);
}

bool binary_load(struct binary *binary, struct debug_search *search, const struct access *access,
                 enum source_lines lines)
{
    if (!has_dwarf(&binary->file) && !find_debug_file(binary, search, access) && !binary->file.elf)
        return false;
    if (!symbols_load(&binary->all_symbols, &binary->file, ".symtab"))
        symbols_load(&binary->all_symbols, &binary->debug, ".symtab");
    /* An embedded table leaves out what the binary exports. */
    if (!binary->all_symbols.buckets || binary->debug.memory) {
        symbols_load(&binary->exported_symbols, &binary->file, ".dynsym");
        outline_load_functions(&binary->outline, &binary->file);
    }
    outline_load_stubs(&binary->outline, &binary->file);
    if (!is_system_library(binary->path) || binary->file.mapped)
        imports_load(&binary->imports, &binary->file);
    go_table_load(&binary->go, &binary->file);
    load_source(binary, search, access, lines);
    binary->unwind_tables = dwarf_getcfi_elf(binary->file.elf);

    elf_file_done_reading(&binary->file);
    elf_file_done_reading(&binary->debug);
    elf_file_done_reading(&binary->shared_debug);
    return true;
}

const char *binary_variable(struct binary *binary, uint64_t address, uint64_t *start)
{
    if (!binary->variables.entries)
        symbols_index_variables(&binary->variables, binary->exported_symbols.entries
                                                        ? &binary->exported_symbols
                                                        : &binary->all_symbols);
    return symbols_name(&binary->variables, address, start);
}

bool binary_is_intact(const struct binary *binary)
{
    return elf_file_is_intact(&binary->file) && elf_file_is_intact(&binary->debug) &&
           elf_file_is_intact(&binary->shared_debug);
}

void binary_free(struct binary *binary)
{
    if (!binary)
        return;
    binary_forget_resolved(binary);
    dwarf_cfi_end(binary->unwind_tables);
    source_free(&binary->source);
    dwarf_end(binary->shared_dwarf);
    symbols_free(&binary->all_symbols);
    symbols_free(&binary->exported_symbols);
    symbols_free(&binary->variables);
    elf_file_close(&binary->shared_debug);
    elf_file_close(&binary->debug);
    elf_file_close(&binary->file);
    free(binary->path);
    free(binary);
}
