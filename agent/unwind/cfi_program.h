/* Running the instructions of an .eh_frame entry. */
#pragma once

#include "platform/dwarf.h"
#include "unwind/cfi.h"

struct cfi_program {
    struct bytes initial; /* the common entry's instructions */
    struct bytes instructions;
    bool cut_short;
    uint64_t start; /* of the function */
    uint64_t code_factor;
    uint64_t data_factor;
    uint64_t return_register;
    unsigned pointer_encoding;
};

struct rule cfi_run(const struct cfi_program *program, uint64_t pc);

/*
 * DWARF expressions, evaluated without the registers so that the result can be cached. The program
 * counter is known, which reduces a PLT's expression to a register and an offset.
 */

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
