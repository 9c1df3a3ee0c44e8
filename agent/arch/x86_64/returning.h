/*
 * A kernel that guards against speculative returns (Safe RET, on AMD) leaves the processor's stack
 * of return addresses useless, so each return from a function that made a system call is guessed
 * wrong. A wrapper adds one such return. An indirect jump is still guessed right.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "platform/compiler.h"
#include "platform/kernel.h"

/* As `return return_by_jump(result)`, it ends its caller too. Const, to allow that tail call. */
INTERNAL __attribute__((const)) long return_by_jump(long result);

/* A jump would leave its entry on a shadow stack. */
static inline bool has_shadow_stack(void)
{
    uint64_t pointer = 0;

    __asm__ volatile("rdsspq %0" : "+r"(pointer)); /* does nothing where there is none */
    return pointer;
}

/* Where returns are guessed right, a jump would spoil the guesses for all that follow. */
static inline bool return_by_jump_pays(void)
{
    char state[64];

    kernel_read_file("/sys/devices/system/cpu/vulnerabilities/spec_rstack_overflow", state,
                     sizeof(state));
    return strstr(state, "afe RET") && !has_shadow_stack();
}
