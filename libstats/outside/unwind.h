/* The native stack of another process's thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "outside/raw_frame.h"

struct subject;

#define MARKER_INCOMPLETE "[incomplete]"
#define MARKER_TRUNCATED "[truncated]"

enum {
    RAW_STACK_FRAMES = 512,
};

struct raw_stack {
    size_t count;
    const char *marker; /* stands for the missing callers; NULL if there are none */
    bool estimated;     /* a caller was found by searching */
    struct raw_frame frames[RAW_STACK_FRAMES]; /* the innermost first */
};

/* How many frames there are up to the outermost of a script; 0 if there is none. */
static inline size_t raw_stack_scripts_end(const struct raw_stack *stack)
{
    size_t end = stack->count;

    while (end && !stack->frames[end - 1].script)
        end--;
    return end;
}

/* 0 is a register that is not known. */
struct position {
    uint64_t pc; /* within its instruction: a return address has had 1 subtracted */
    uint64_t sp;
    uint64_t fp;
    uint64_t link; /* the return address, where a register holds it */
};

/* From the memory of a thread that is not running. */
void unwind_blocked(struct subject *subject, int tid, struct position from,
                    struct raw_stack *stack);

/* From a copy of the stack that starts at `from.sp`. */
void unwind_copy(struct subject *subject, struct position from, const void *copy, size_t bytes,
                 struct raw_stack *stack);
