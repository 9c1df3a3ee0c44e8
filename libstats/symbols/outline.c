#include "symbols/outline.h"

#include <dwarf.h>
#include <string.h>

enum {
    INDEX_COUNT = 8,
    INDEX_ROWS = 12,
    ROW_BYTES = 8,
    ENTRY_START = 8,
    ENTRY_LENGTH = 12,
};

/* The version and encodings that every linker writes. */
static const uint8_t usual_index[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                      DW_EH_PE_datarel | DW_EH_PE_sdata4};

void outline_load_functions(struct outline *outline, const struct elf_file *file)
{
    outline->index = elf_file_bytes(file, ".eh_frame_hdr");
    outline->entries = elf_file_bytes(file, ".eh_frame");
}

void outline_load_stubs(struct outline *outline, const struct elf_file *file)
{
    for (struct elf_section section = {0}; elf_file_next_section(file, &section);) {
        uint64_t start = section.header.sh_addr;

        if (strncmp(section.name, ".plt", 4) != 0)
            continue;
        if (!outline->stubs_end)
            outline->stubs_start = outline->stubs_end = start;
        if (start - outline->stubs_end < section.header.sh_addralign)
            outline->stubs_end = start + section.header.sh_size;
    }
}

/* 0 outside the section. */
static int64_t number_at(const struct elf_bytes *section, uint64_t offset)
{
    int32_t number = 0;

    elf_bytes_copy(section, offset, &number, sizeof(number));
    return number;
}

bool outline_function(const struct outline *outline, uint64_t address, uint64_t *start)
{
    const struct elf_bytes *index = &outline->index, *entries = &outline->entries;
    uint64_t low = 0, high = (uint32_t)number_at(index, INDEX_COUNT);

    if (!high || memcmp(index->bytes, usual_index, sizeof(usual_index)) != 0)
        return false;
    while (high - low > 1) {
        uint64_t middle = (low + high) / 2;

        if (index->address + number_at(index, INDEX_ROWS + middle * ROW_BYTES) <= address)
            low = middle;
        else
            high = middle;
    }

    uint64_t row = INDEX_ROWS + low * ROW_BYTES;
    uint64_t entry = index->address + number_at(index, row + 4) - entries->address;

    *start = index->address + number_at(index, row);
    /* If the entry repeats the start in the usual encoding, then its length has that one too. */
    return *start ==
               entries->address + entry + ENTRY_START + number_at(entries, entry + ENTRY_START) &&
           address - *start < (uint32_t)number_at(entries, entry + ENTRY_LENGTH);
}
