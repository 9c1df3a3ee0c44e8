/*
 * DWARF expressions, evaluated without the registers so that the result can be cached. The program
 * counter is known, which reduces a PLT's expression to a register and an offset.
 */
#pragma once

#include "platform/dwarf.h"

/* What a term may be based on, beside a register. */
enum {
    TERM_CFA = 253,
    TERM_CONSTANT = 254,
    TERM_UNKNOWN = 255,
};

/* base + offset, or, if indirect, *(base + offset) + addend. */
struct term {
    uint64_t offset;
    uint32_t addend;
    uint8_t base;
    bool indirect;
};

struct term term_of_register(uint64_t number, uint64_t offset);

/* `start` is on the stack at first. What no term can express has the base TERM_UNKNOWN. */
struct term expression_evaluate(struct bytes code, struct term start, uint64_t pc);
