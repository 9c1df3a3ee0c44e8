/* What a native walk asks about Python. Safe in a signal handler; the writer must be held. */
#pragma once

#include "unwind/module.h"
#include "unwind/unwind.h"

/*
 * Innermost first. A frame's anchor is an address within the native frame that runs it; or 0, in a
 * stack too deep to find that.
 */
struct python_stack {
    unsigned count;
    struct frame frames[STACK_FRAMES + 1];
    uintptr_t anchors[STACK_FRAMES + 1];
};

/* Sets is_interpreter if the module is a CPython that can be read. It must be on the stack. */
void python_inspect(struct module *module);

/* Leaves the stack empty on a thread that runs no Python. */
void python_take_stack(struct writer *writer, struct python_stack *stack, bool in_signal);
