/*
 * The program's anonymous mappings, which count from when they can be written. Lock-free, safe in a
 * signal handler, keeps errno, and never starts the agent. Each follows a call that succeeded.
 */
#pragma once

#include "memory/heap.h"

struct region_call {
    uintptr_t start;
    size_t length;
    uint64_t birth;
    uintptr_t caller;
};

/* In a wrapper, before the call. */
#define REGION_CALL(start, length)                                   \
    ((struct region_call){(uintptr_t)(start), length, heap_births(), \
                          (uintptr_t)__builtin_return_address(0)})

void regions_mapped(struct region_call call, int protection, int flags);
void regions_unmapped(struct region_call call);
void regions_remapped(struct region_call old, uintptr_t start, size_t length);
void regions_protected(struct region_call call, int protection);
