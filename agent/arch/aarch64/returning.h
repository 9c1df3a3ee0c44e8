/* A system call does not spoil the processor's guesses at return addresses here, as on x86-64. */
#pragma once

#include <stdbool.h>

static inline long return_by_jump(long result)
{
    return result;
}

static inline bool return_by_jump_pays(void)
{
    return false;
}
