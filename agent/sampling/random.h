/* Jitter for sampling, which must not fall into step with the program. */
#pragma once

#include "cpu.h"
#include "publish/index.h"

/* From 0 to just below `limit`. */
static inline uint64_t random_below(uint64_t limit)
{
    return (uint64_t)((unsigned __int128)hash_word(cpu_cycles()) * limit >> 32);
}
