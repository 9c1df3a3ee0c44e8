#include "intercept/functions.h"

#include <string.h>

/* Version 1, then three encodings: the ones that every linker writes. */
static const uint8_t usual_header[] = {1, 0x1b, 0x03, 0x3b};

bool functions_of(const struct dl_phdr_info *info, struct functions *functions)
{
    *functions = (struct functions){0};
    for (unsigned i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *part = &info->dlpi_phdr[i];
        uint8_t *start = (uint8_t *)(info->dlpi_addr + part->p_vaddr);

        if (part->p_type == PT_GNU_EH_FRAME)
            functions->base = start;
        if (part->p_type == PT_LOAD && part->p_flags == (PF_R | PF_X) &&
            part->p_filesz > (size_t)(functions->code_end - functions->code)) {
            functions->code = start;
            functions->code_end = start + part->p_filesz;
        }
    }
    if (!functions->code || !functions->base ||
        memcmp(functions->base, usual_header, sizeof(usual_header)) != 0)
        return false;
    memcpy(&functions->count, functions->base + 8, sizeof(functions->count));
    functions->entries = (const int32_t *)(functions->base + 12);
    return true;
}

static struct function function_at(const struct functions *functions, uint32_t index)
{
    uint8_t *start = (uint8_t *)functions->base + functions->entries[2 * index];
    const uint8_t *description = functions->base + functions->entries[2 * index + 1];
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

        if (functions->base + functions->entries[2 * middle] <= address)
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
