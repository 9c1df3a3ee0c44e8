/*
 * What the wrappers of malloc and its kin have in common. An exception or a jump may leave any call
 * to the allocator, so no state of the agent's is open across one.
 */
#pragma once

#include "memory/blocks.h"
#include "memory/draw.h"

/* Each takes up to three words, and ignores the rest. */
typedef void *allocator_function(uintptr_t first, uintptr_t second, uintptr_t third);

struct wrapped {
    allocator_function *function;       /* NULL until it is first needed */
    size_t (*usable_size)(void *block); /* of the same allocator; may be NULL */
    bool returns_status;                /* and the block through its first argument */
    char name[39];
};

enum {
    /* From this size, it pays to find out whether a reallocation changes next to nothing. */
    LARGE_REALLOCATION = 4096,
};

void *allocate_slowly(uintptr_t first, uintptr_t second, uintptr_t third, struct wrapped *wrapped,
                      size_t bytes, uintptr_t caller);
void *reallocate_slowly(uintptr_t old, uintptr_t second, uintptr_t third, struct wrapped *wrapped,
                        size_t bytes, uintptr_t caller);
void *release_slowly(uintptr_t block, uintptr_t second, uintptr_t third, struct wrapped *wrapped);

/* A size that no allocator can give, if it overflows. */
ALWAYS_INLINE size_t array_bytes(size_t count, size_t bytes)
{
    return __builtin_mul_overflow(count, bytes, &bytes) ? SIZE_MAX : bytes;
}

/* The countdown is set afterwards, in case the allocator calls another of its functions by name. */
ALWAYS_INLINE void *call_unsampled(allocator_function *function, size_t bytes, uintptr_t first,
                                   uintptr_t second, uintptr_t third)
{
    uint64_t countdown = this_draw.countdown - bytes;
    void *result = function(first, second, third);

    this_draw.countdown = countdown;
    return result;
}

ALWAYS_INLINE void *allocate(struct wrapped *wrapped, size_t bytes, uintptr_t first,
                             uintptr_t second, uintptr_t third)
{
    allocator_function *function = rprof_load(&wrapped->function);

    if (likely(function && bytes < this_draw.countdown))
        return call_unsampled(function, bytes, first, second, third);
    return allocate_slowly(first, second, third, wrapped, bytes,
                           (uintptr_t)__builtin_return_address(0));
}

ALWAYS_INLINE void *reallocate(struct wrapped *wrapped, size_t bytes, uintptr_t old,
                               uintptr_t second, uintptr_t third)
{
    allocator_function *function = rprof_load(&wrapped->function);

    if (likely(function && bytes < LARGE_REALLOCATION && bytes < this_draw.countdown &&
               !block_may_be_sampled((void *)old)))
        return call_unsampled(function, bytes, old, second, third);
    return reallocate_slowly(old, second, third, wrapped, bytes,
                             (uintptr_t)__builtin_return_address(0));
}

ALWAYS_INLINE void *release(struct wrapped *wrapped, uintptr_t block, uintptr_t second,
                            uintptr_t third)
{
    allocator_function *function = rprof_load(&wrapped->function);

    if (likely(function && !block_may_be_sampled((void *)block)))
        return function(block, second, third);
    return release_slowly(block, second, third, wrapped);
}
