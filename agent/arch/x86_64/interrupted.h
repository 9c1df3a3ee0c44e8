/* What the sampler needs to know of a signal's context on x86-64. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* The part of AT_MINSIGSTKSZ that only programs which have asked for AMX tiles ever need. */
#define CPU_OPTIONAL_SIGNAL_BYTES 8192

static inline uintptr_t interrupted_pc(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

/* The instruction leaves its return address in rcx. */
static inline bool interrupted_system_call(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RCX] == context->uc_mcontext.gregs[REG_RIP];
}

/* `top` is aligned to 16 bytes. */
static inline void call_on_stack(void (*function)(void *), void *argument, void *top)
{
    __asm__ volatile("mov %%rsp, %%rbx\n"
                     "mov %2, %%rsp\n"
                     "call *%1\n"
                     "mov %%rbx, %%rsp"
                     : "+D"(argument), "+S"(function), "+d"(top)
                     :
                     : "rax", "rbx", "rcx", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2",
                       "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",
                       "xmm12", "xmm13", "xmm14", "xmm15", "memory", "cc");
}
