/*
 * The parser of .eh_frame: from the bytes of an entry to the rule that finds the caller of one
 * instruction. It is a pure function of those bytes, which may be anything.
 */
#pragma once

#include "platform/dwarf.h"

enum rule_kind {
    RULE_NONE,      /* no table tells */
    RULE_DIRECT,    /* CFA = register + offset */
    RULE_INDIRECT,  /* CFA = *(register + offset) + addend */
    RULE_SIGNAL,    /* the kernel saved every register */
    RULE_OUTERMOST, /* there is no caller */
};

/* The registers that a walk follows from frame to frame, beside the stack pointer. */
enum column {
    COLUMN_RETURN,
    COLUMN_FRAME,
    COLUMN_BASE,
    COLUMNS
};

/* Where the caller's value of a register is. */
enum place {
    PLACE_REGISTER, /* in the register numbered `where` */
    PLACE_CFA,      /* at CFA + where */
    PLACE_FRAME,    /* at the frame register + where */
    PLACE_UNDEFINED,
    PLACE_UNKNOWN,
};

/* The CFA, the canonical frame address, is the caller's stack pointer. */
struct rule {
    int32_t cfa_offset;
    int32_t where[COLUMNS];
    uint8_t place[COLUMNS];
    uint8_t kind;
    uint8_t cfa_register;
    uint8_t cfa_addend;
    uint16_t module; /* not the parser's business */
};

/* The length of the entry that starts here, its header included; 0 if it is no entry. */
uint64_t cfi_entry_bytes(struct bytes entry);

/* The address of the common entry (CIE) that a function's entry (FDE) refers to. */
uint64_t cfi_common_address(struct bytes function);

/* The function's entry may be cut short, if what is there reaches `pc`. */
struct rule cfi_rule(struct bytes common, struct bytes function, uint64_t pc);
