/* Where the functions of a loaded object begin and end, by the index of its unwind tables. */
#pragma once

#include <link.h>

#include "platform/dwarf.h"

struct functions {
    uint8_t *code;
    uint8_t *code_end;
    const uint8_t *base; /* of .eh_frame_hdr */
    const struct eh_frame_row *rows;
    uint32_t count;
};

struct function {
    uint8_t *start;
    uint8_t *end;
};

/* False if the object has no readable code, or no index of the usual form. */
bool functions_of(const struct dl_phdr_info *info, struct functions *functions);

/* The function that holds `address`, or else the first after it. */
bool functions_next(const struct functions *functions, const uint8_t *address,
                    struct function *function);

static inline bool functions_hold(const struct functions *functions, uintptr_t address)
{
    return address >= (uintptr_t)functions->code && address < (uintptr_t)functions->code_end;
}
