/* MiniDebugInfo: an xz-compressed ELF file with a symbol table, in .gnu_debugdata. */
#include <lzma.h>
#include <stdlib.h>

#include "symbols/debug_file.h"

enum {
    USUAL_EXPANSION = 16,
    LARGEST_TABLE = 256 << 20,
};

bool debug_file_embedded(const struct elf_file *binary, struct elf_file *found)
{
    struct elf_section section;
    Elf_Data *packed = elf_file_section(binary, ".gnu_debugdata", &section)
                           ? elf_rawdata(section.section, NULL)
                           : NULL;
    lzma_ret result = LZMA_BUF_ERROR;

    if (!packed || !packed->d_buf || !packed->d_size)
        return false;
    for (size_t room = packed->d_size * USUAL_EXPANSION;
         result == LZMA_BUF_ERROR && room <= LARGEST_TABLE; room *= 4) {
        uint64_t memory_limit = LARGEST_TABLE;
        uint8_t *image = malloc(room);
        size_t used = 0, made = 0;

        if (!image)
            return false;
        result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed->d_buf, &used,
                                           packed->d_size, image, &made, room);
        if (result == LZMA_OK)
            return elf_file_from_memory(found, image, made);
        free(image);
    }
    return false;
}
