/* What the sampler needs to know of a signal's context on AArch64. */
#pragma once

#include <linux/futex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <ucontext.h>

/* The part of AT_MINSIGSTKSZ that only programs which have asked for it ever need. */
#define CPU_OPTIONAL_SIGNAL_BYTES 0

#define CPU_SIGNAL_HANDLER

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

static inline bool interrupted_futex(const ucontext_t *context)
{
    uint32_t operation = (uint32_t)context->uc_mcontext.regs[1] & FUTEX_CMD_MASK;

    return interrupted_system_call(context) && context->uc_mcontext.regs[8] == SYS_futex &&
           (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
}

#define CPU_GENERAL_REGISTERS 29

static inline uintptr_t interrupted_register(const ucontext_t *context, unsigned number)
{
    return context->uc_mcontext.regs[number];
}
