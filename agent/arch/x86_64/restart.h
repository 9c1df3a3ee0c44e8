/* Making again the system call that a signal handler interrupted, on x86-64. */
#pragma once

#include "interrupted.h"

/* The result has overwritten the call's number, which thus reads as -1. */
static inline void interrupted_call(const ucontext_t *context, long *number, long *first,
                                    long *fourth, long *result)
{
    *number = -1;
    *first = context->uc_mcontext.gregs[REG_RDI];
    *fourth = context->uc_mcontext.gregs[REG_R10];
    *result = context->uc_mcontext.gregs[REG_RAX];
}

static inline void interrupted_call_repeat(ucontext_t *context, long number, long first)
{
    context->uc_mcontext.gregs[REG_RAX] = number;
    context->uc_mcontext.gregs[REG_RDI] = first;
    context->uc_mcontext.gregs[REG_RIP] -= 2;
}
