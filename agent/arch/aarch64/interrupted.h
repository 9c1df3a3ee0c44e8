/* What the sampler needs to know of a signal's context on AArch64. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* The part of AT_MINSIGSTKSZ that only programs which have asked for it ever need. */
#define CPU_OPTIONAL_SIGNAL_BYTES 0

static inline uintptr_t interrupted_pc(const ucontext_t *context)
{
    return context->uc_mcontext.pc;
}

/* Whether "svc 0" comes just before the PC, in the same page. */
static inline bool interrupted_system_call(const ucontext_t *context)
{
    uintptr_t pc = interrupted_pc(context);

    return pc % 4096 && ((const uint32_t *)pc)[-1] == 0xd4000001;
}

/* `top` is aligned to 16 bytes. */
static inline void call_on_stack(void (*function)(void *), void *argument, void *top)
{
    register void *x0 __asm__("x0") = argument;
    register void (*x1)(void *) __asm__("x1") = function;
    register void *x2 __asm__("x2") = top;

    __asm__ volatile("mov x19, sp\n"
                     "mov sp, x2\n"
                     "blr x1\n"
                     "mov sp, x19"
                     : "+r"(x0), "+r"(x1), "+r"(x2)
                     :
                     : "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14",
                       "x15", "x16", "x17", "x18", "x19", "x30", "v0", "v1", "v2", "v3", "v4", "v5",
                       "v6", "v7", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24",
                       "v25", "v26", "v27", "v28", "v29", "v30", "v31", "memory", "cc");
}
