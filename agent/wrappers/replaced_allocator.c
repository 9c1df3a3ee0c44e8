/*
 * An allocator library may stand ahead of the agent, and has functions that the agent does not
 * export, such as its own new and delete. The references to those are bound to wrappers as the
 * program starts. Exporting new would slow every C++ program, and mix up their several copies.
 */
#include <sys/mman.h>

#include "intercept/rebind.h"
#include "memory/allocators.h"
#include "platform/loaded.h"
#include "publish/gaps.h"
#include "thread/thread.h"
#include "wrappers/allocation.h"
#include "wrappers/operations.h"

/* By shape. Those that free come first, so that no block is seen to come but not to go. */
#define FUNCTIONS(X)                                 \
    X(frees, free)                                   \
    X(frees, cfree)                                  \
    X(frees, free_sized)                             \
    X(frees, free_aligned_sized)                     \
    X(frees, dallocx)                                \
    X(frees, sdallocx)                               \
    X(frees, _ZdlPv)                                 \
    X(frees, _ZdaPv)                                 \
    X(frees, _ZdlPvm)                                \
    X(frees, _ZdaPvm)                                \
    X(frees, _ZdlPvSt11align_val_t)                  \
    X(frees, _ZdaPvSt11align_val_t)                  \
    X(frees, _ZdlPvmSt11align_val_t)                 \
    X(frees, _ZdaPvmSt11align_val_t)                 \
    X(frees, _ZdlPvRKSt9nothrow_t)                   \
    X(frees, _ZdaPvRKSt9nothrow_t)                   \
    X(frees, _ZdlPvSt11align_val_tRKSt9nothrow_t)    \
    X(frees, _ZdaPvSt11align_val_tRKSt9nothrow_t)    \
    X(unmaps, munmap)                                \
    X(remaps, mremap)                                \
    X(resizes, realloc)                              \
    X(resizes, reallocf)                             \
    X(resizes, rallocx)                              \
    X(resizes_array, reallocarray)                   \
    X(maps, mmap)                                    \
    X(maps, mmap64)                                  \
    X(allocates, malloc)                             \
    X(allocates, valloc)                             \
    X(allocates, pvalloc)                            \
    X(allocates, mallocx)                            \
    X(allocates, _Znwm)                              \
    X(allocates, _Znam)                              \
    X(allocates, _ZnwmRKSt9nothrow_t)                \
    X(allocates, _ZnamRKSt9nothrow_t)                \
    X(allocates, _ZnwmSt11align_val_t)               \
    X(allocates, _ZnamSt11align_val_t)               \
    X(allocates, _ZnwmSt11align_val_tRKSt9nothrow_t) \
    X(allocates, _ZnamSt11align_val_tRKSt9nothrow_t) \
    X(allocates_array, calloc)                       \
    X(allocates_aligned, memalign)                   \
    X(allocates_aligned, aligned_alloc)              \
    X(allocates_through, posix_memalign)

typedef void *any_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

ALWAYS_INLINE void *frees(struct wrapped *wrapped, const uintptr_t word[])
{
    return release(wrapped, word[0], word[1], word[2]);
}

ALWAYS_INLINE void *resizes(struct wrapped *wrapped, const uintptr_t word[])
{
    return reallocate(wrapped, word[1], word[0], word[1], word[2]);
}

ALWAYS_INLINE void *resizes_array(struct wrapped *wrapped, const uintptr_t word[])
{
    return reallocate(wrapped, array_bytes(word[1], word[2]), word[0], word[1], word[2]);
}

ALWAYS_INLINE void *allocates(struct wrapped *wrapped, const uintptr_t word[])
{
    return allocate(wrapped, word[0], word[0], word[1], word[2]);
}

ALWAYS_INLINE void *allocates_array(struct wrapped *wrapped, const uintptr_t word[])
{
    return allocate(wrapped, array_bytes(word[0], word[1]), word[0], word[1], 0);
}

ALWAYS_INLINE void *allocates_aligned(struct wrapped *wrapped, const uintptr_t word[])
{
    return allocate(wrapped, word[1], word[0], word[1], 0);
}

ALWAYS_INLINE void *allocates_through(struct wrapped *wrapped, const uintptr_t word[])
{
    return allocate(wrapped, word[2], word[0], word[1], word[2]);
}

ALWAYS_INLINE void *call_with_all(const struct wrapped *wrapped, const uintptr_t word[])
{
    any_function *function = (void *)wrapped->function;

    return function(word[0], word[1], word[2], word[3], word[4], word[5]);
}

ALWAYS_INLINE void *maps(struct wrapped *wrapped, const uintptr_t word[])
{
    struct region_call call = REGION_CALL(0, word[1]);

    call.start = (uintptr_t)call_with_all(wrapped, word);
    if (call.start != (uintptr_t)MAP_FAILED)
        regions_mapped(call, (int)word[2], (int)word[3]);
    return (void *)call.start;
}

ALWAYS_INLINE void *remaps(struct wrapped *wrapped, const uintptr_t word[])
{
    struct region_call call = REGION_CALL(word[0], word[1]);

    return remap_finish(call, call_with_all(wrapped, word), word[2]);
}

ALWAYS_INLINE void *unmaps(struct wrapped *wrapped, const uintptr_t word[])
{
    struct region_call call = REGION_CALL(word[0], word[1]);

    return (void *)(intptr_t)unmap_finish(call, (int)(intptr_t)call_with_all(wrapped, word));
}

#define DEFINE_WRAPPER(shape, name)                                                           \
    static struct wrapped wrapped_##name;                                                     \
    static void *wrap_##name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, \
                             uintptr_t f)                                                     \
    {                                                                                         \
        return shape(&wrapped_##name, (const uintptr_t[]){a, b, c, d, e, f});                 \
    }

FUNCTIONS(DEFINE_WRAPPER)

/* The allocator whose function of that name the program gets without the agent's export, or NULL.
 */
static const struct link_map *provider_of(const char *name)
{
    const struct link_map *object = loaded_first();

    while (object && !loaded_symbol(object, name))
        object = object->l_next;
    for (unsigned i = 0; i < MOST_ALLOCATORS; i++) {
        if (allocators.libraries[i] == object)
            return object;
    }
    return NULL;
}

static bool wrap(const char *name, struct wrapped *wrapped, any_function *wrapper)
{
    const struct link_map *allocator = provider_of(name);

    if (!allocator)
        return true;
    wrapped->usable_size = loaded_symbol(allocator, "malloc_usable_size");
    rprof_release(&wrapped->function, loaded_symbol(allocator, name));
    return rebind_symbol(allocator, name, wrapper);
}

__attribute__((constructor)) static void wrap_allocator(void)
{
    static struct gap refused = {
        "memory-own-allocator",
        "the agent could not put itself in front of the program's allocator, so some of its memory "
        "was not seen; allow mprotect, or name the agent first in LD_PRELOAD",
    };
    bool wrapped = true;

    /* A program that has malloc linked in may free blocks with no reference that could be bound. */
    if (!agent_active() || heap_state != HEAP_ON || !allocators.libraries[0] ||
        allocators.linked_in)
        return;
    wrapped_posix_memalign.returns_status = true;
#define WRAP(shape, name) wrapped = wrapped && wrap(#name, &wrapped_##name, wrap_##name);
    FUNCTIONS(WRAP)
    for (unsigned i = 0; i < MOST_ALLOCATORS && allocators.libraries[i]; i++)
        wrapped &= rebind_references(allocators.libraries[i]);
    if (!wrapped)
        gap_note(&refused);
}
