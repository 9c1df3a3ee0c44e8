/* Running the instructions of an .eh_frame entry. */
#pragma once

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
