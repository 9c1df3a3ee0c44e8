/* What a stack walk must know of AArch64. Registers have their DWARF numbers. */
#pragma once

#include <signal.h>
#include <stdint.h>
#include <ucontext.h>

#include "platform/compiler.h"

enum {
    REGISTER_BASE = 19, /* some assembly code finds its frame through it */
    REGISTER_FRAME = 29,
    REGISTER_LINK = 30,
    REGISTER_STACK = 31,
    REGISTER_PC = 32,
    REGISTER_COUNT = 33,

    RED_ZONE_BYTES = 0,
    TRAMPOLINE_SAVES_FRAME = 1,
    /* Where the registers are, from the stack pointer of a handler that has just returned. */
    SIGNAL_REGISTERS_OFFSET = sizeof(siginfo_t) + __builtin_offsetof(ucontext_t, uc_mcontext.regs),
};

/* mov x8, #139; svc #0 */
#define SIGNAL_RETURN_CODE "\x68\x11\x80\xd2\x01\x00\x00\xd4"

/* ldp x29, x30, [sp], #16; ret: the end of the trampolines of `python -X perf` */
#define TRAMPOLINE_RETURN_CODE "\xfd\x7b\xc1\xa8\xc0\x03\x5f\xd6"

/* The kernel's order. */
struct saved_registers {
    uint64_t value[REGISTER_COUNT];
};

static inline uint64_t saved_register(const struct saved_registers *saved, unsigned number)
{
    return saved->value[number];
}

static inline const void *context_registers(const ucontext_t *context)
{
    return (const char *)context + __builtin_offsetof(ucontext_t, uc_mcontext.regs);
}

/* Stores the program counter and the stack, frame and base registers, in that order. */
ALWAYS_INLINE void capture_registers(uint64_t (*values)[4])
{
    __asm__ volatile("adr x16, .\n\t"
                     "mov x17, sp\n\t"
                     "stp x16, x17, [%1]\n\t"
                     "stp x29, x19, [%1, #16]"
                     : "=m"(*values)
                     : "r"(values)
                     : "x16", "x17");
}

/* Strips a pointer authentication code. Older processors take xpaclri for a nop. */
static inline uint64_t plain_return_address(uint64_t address)
{
    register uint64_t link __asm__("x30") = address;

    __asm__("hint #7" : "+r"(link));
    return link;
}

/* Where the function of a context fresh from makecontext() will return to. */
static inline uint64_t context_return_address(const ucontext_t *context)
{
    return context->uc_mcontext.regs[REGISTER_LINK];
}
