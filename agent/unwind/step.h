/* From one native frame to its caller's. Safe in a signal handler. */
#pragma once

#include "unwind/walker.h"

struct position {
    uint64_t pc; /* within the instruction that is running, or within the call */
    uint64_t stack;
    uint64_t frame;
    uint64_t base;
    bool interrupted; /* the walker's saved registers are this frame's */
    bool guessed;     /* it was reached through a frame pointer */
};

enum step {
    STEP_TAKEN,
    STEP_OUTERMOST,
    STEP_FAILED,
};

/* Starts from the walker's saved registers. */
void step_from_saved(struct walker *walker, struct position *position);

/* The rule for a position, and its module: NULL in anonymous memory. */
struct module *step_rule(struct walker *walker, const struct position *position, struct rule *rule);

enum step step_out(struct walker *walker, struct position *position, const struct rule *rule);
