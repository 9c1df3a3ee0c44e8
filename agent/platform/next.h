/* The definition that a wrapper hides, found when it is first needed. */
#pragma once

#include "platform/compiler.h"

/* Keeps errno, allocates nothing, and is safe in a signal handler. NULL if there is none. */
void *next_lookup(const char *name);

ALWAYS_INLINE void *next_cached(void **cache, const char *name)
{
    void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);

    if (unlikely(!function)) {
        function = next_lookup(name);
        __atomic_store_n(cache, function, __ATOMIC_RELAXED);
    }
    return function;
}

/* NEXT(read)(fd, buffer, size) */
#define NEXT(name)                                       \
    ({                                                   \
        static void *cache;                              \
        (__typeof__(&(name)))next_cached(&cache, #name); \
    })
