/* How to leave a frame, by the binary's call frame information. libdw is slow, so this is kept. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct subject;

enum {
#ifdef __x86_64__
    FP_REGISTER = 6,
    SP_REGISTER = 7,
#else
    FP_REGISTER = 29,
    SP_REGISTER = 31,
#endif
    RULE_OPERATIONS = 3, /* compilers and signal frames need no more */
};

struct frame_rule {
    enum {
        RULE_UNKNOWN,
        RULE_UNDEFINED,
        RULE_UNCHANGED,
        RULE_EXPRESSION,
    } sort;
    unsigned count;
    struct rule_operation {
        uint8_t atom; /* any register's is DW_OP_bregx */
        uint8_t base;
        int32_t offset;
    } operations[RULE_OPERATIONS];
};

struct frame_rules {
    uint64_t pc;
    uint32_t region;
    bool exist;
    bool is_signal;
    bool switches_stack; /* its caller, if it has one, is on another */
    struct frame_rule cfa;
    struct frame_rule return_address;
    struct frame_rule fp;
};

/* Good until the next call; NULL if the code has none. `region` is that of `pc`. */
const struct frame_rules *frame_rules_at(struct subject *subject, uint32_t region, uint64_t pc);
