/* What a native walk asks of an interpreter. Safe in a signal handler; the writer is held. */
#pragma once

#include "cpython/frames.h"
#include "unwind/module.h"
#include "unwind/unwind.h"

/*
 * Innermost first. A frame's anchor is an address within the native frame that runs it; or 0, in a
 * stack too deep to find that; or ANCHOR_BY_ORDER, if that is the next frame of the evaluator.
 */
struct interpreted_stack {
    unsigned count;
    struct frame frames[STACK_FRAMES + 1];
    uintptr_t anchors[STACK_FRAMES + 1];
};

struct interpreter_ops {
    /* Whether the module, which is on the stack, is an interpreter whose frames can be read. */
    bool (*recognize)(const struct module *module);
    /* Leaves the stack empty on a thread that runs no interpreted code. */
    void (*take_stack)(struct writer *writer, struct interpreted_stack *stack, bool in_signal);
    bool (*is_evaluator)(uintptr_t pc, uintptr_t caller_pc);
};
