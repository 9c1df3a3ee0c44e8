/* Making again the system call that a signal handler interrupted, on AArch64. */
#pragma once

#include "interrupted.h"

/* The result has overwritten the first argument, which thus reads as -1. */
static inline void interrupted_call(const ucontext_t *context, long *number, long *first,
                                    long *fourth, long *result)
{
    *number = (long)context->uc_mcontext.regs[8];
    *first = -1;
    *fourth = (long)context->uc_mcontext.regs[3];
    *result = (long)context->uc_mcontext.regs[0];
}

static inline void interrupted_call_repeat(ucontext_t *context, long number, long first)
{
    context->uc_mcontext.regs[8] = number;
    context->uc_mcontext.regs[0] = first;
    context->uc_mcontext.pc -= 4;
}
