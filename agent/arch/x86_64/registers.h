/* What a stack walk must know of x86-64. Registers have their DWARF numbers. */
#pragma once

#include <stdint.h>
#include <ucontext.h>

#include "platform/compiler.h"

enum {
    REGISTER_BASE = 3, /* rbx: some assembly code finds its frame through it */
    REGISTER_FRAME = 6,
    REGISTER_STACK = 7,
    REGISTER_PC = 16,
    REGISTER_COUNT = 17,

    RED_ZONE_BYTES = 128,
    TRAMPOLINE_SAVES_FRAME = 0,
    /* Where the registers are, from the stack pointer of a handler that has just returned. */
    SIGNAL_REGISTERS_OFFSET = __builtin_offsetof(ucontext_t, uc_mcontext.gregs),
};

/* mov $15, %rax; syscall */
#define SIGNAL_RETURN_CODE "\x48\xc7\xc0\x0f\x00\x00\x00\x0f"

/* add $8, %rsp; ret: the end of the trampolines of `python -X perf`, which keep no frame pointer */
#define TRAMPOLINE_RETURN_CODE "\x48\x83\xc4\x08\xc3"

/* The kernel's order. */
struct saved_registers {
    uint64_t value[REG_RIP + 1];
};

static inline uint64_t saved_register(const struct saved_registers *saved, unsigned number)
{
    static const uint8_t places[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };

    return saved->value[places[number]];
}

static inline const void *context_registers(const ucontext_t *context)
{
    return context->uc_mcontext.gregs;
}

/* Stores the program counter and the stack, frame and base registers, in that order. */
ALWAYS_INLINE void capture_registers(uint64_t (*values)[4])
{
    __asm__ volatile("lea 0(%%rip), %%rax\n\t"
                     "mov %%rax, 0(%1)\n\t"
                     "mov %%rsp, 8(%1)\n\t"
                     "mov %%rbp, 16(%1)\n\t"
                     "mov %%rbx, 24(%1)"
                     : "=m"(*values)
                     : "r"(values)
                     : "rax");
}

static inline uint64_t plain_return_address(uint64_t address)
{
    return address;
}

/* Where the function of a context fresh from makecontext() will return to. */
static inline uint64_t context_return_address(const ucontext_t *context)
{
    return *(const uint64_t *)context->uc_mcontext.gregs[REG_RSP];
}
