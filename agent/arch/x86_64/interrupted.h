/* What the sampler needs to know of a signal's context on x86-64. */
#pragma once

#include <linux/futex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* The part of AT_MINSIGSTKSZ that only programs which have asked for AMX tiles ever need. */
#define CPU_OPTIONAL_SIGNAL_BYTES 8192

/* QEMU 7 enters a handler with the stack misaligned. */
#define CPU_SIGNAL_HANDLER __attribute__((force_align_arg_pointer))

static inline uintptr_t interrupted_pc(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

/* The instruction leaves its return address in rcx. */
static inline bool interrupted_system_call(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RCX] == context->uc_mcontext.gregs[REG_RIP];
}

/* The call's number is gone by then, but its operation is still in rsi. */
static inline bool interrupted_futex(const ucontext_t *context)
{
    uint32_t operation = (uint32_t)context->uc_mcontext.gregs[REG_RSI] & ~FUTEX_CLOCK_REALTIME;

    return interrupted_system_call(context) &&
           (operation == FUTEX_WAIT_PRIVATE || operation == FUTEX_WAIT_BITSET_PRIVATE);
}

#define CPU_GENERAL_REGISTERS 15

static inline uintptr_t interrupted_register(const ucontext_t *context, unsigned number)
{
    return (uintptr_t)context->uc_mcontext.gregs[number];
}
