#include "intercept/functions.h"

#include <string.h>

bool functions_of(const struct dl_phdr_info *info, struct functions *functions)
{
    size_t index_bytes = 0;

    *functions = (struct functions){0};
    for (unsigned i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *part = &info->dlpi_phdr[i];
        uint8_t *start = (uint8_t *)(info->dlpi_addr + part->p_vaddr);

        if (part->p_type == PT_GNU_EH_FRAME) {
            functions->base = start;
            index_bytes = part->p_memsz;
        }
        if (part->p_type == PT_LOAD && part->p_flags == (PF_R | PF_X) &&
            part->p_filesz > (size_t)(functions->code_end - functions->code)) {
            functions->code = start;
            functions->code_end = start + part->p_filesz;
        }
    }

    struct bytes header = {functions->base, index_bytes, (uintptr_t)functions->base};

    functions->count = eh_frame_header(&header, index_bytes);
    functions->rows = (const struct eh_frame_row *)header.at;
    return functions->code && functions->count;
}

static struct function function_at(const struct functions *functions, uint32_t index)
{
    uint8_t *start = (uint8_t *)functions->base + functions->rows[index].function;
    const uint8_t *description = functions->base + functions->rows[index].entry;
    int32_t words[4]; /* its length, its CIE, then the function's start and length */

    memcpy(words, description, sizeof(words));
    /* Only the usual encoding gives the same start as the index does. */
    return (struct function){start, description + 8 + words[2] == start ? start + words[3] : start};
}

bool functions_next(const struct functions *functions, const uint8_t *address,
                    struct function *function)
{
    uint32_t low = 0, high = functions->count;

    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;

        if (functions->base + functions->rows[middle].function <= address)
            low = middle;
        else
            high = middle;
    }
    for (; low < functions->count; low++) {
        *function = function_at(functions, low);
        if (function->end > address && function->start >= functions->code)
            return function->end <= functions->code_end;
    }
    return false;
}
