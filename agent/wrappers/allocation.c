/*
 * The malloc family. C++'s new and delete come here through their library, unless the allocator has
 * its own: see replaced_allocator.c.
 */
#include "wrappers/allocation.h"

#include <malloc.h>
#include <stdlib.h>

#include "memory/allocators.h"
#include "platform/loaded.h"

enum {
    /* A block that is resized where it lies stays as it was sampled, within such a part of it. */
    SIZE_STEP_BITS = 6,
};

static COLD allocator_function *find_function(struct wrapped *wrapped)
{
    const struct link_map *object = loaded_agent();
    allocator_function *function = NULL;

    while (!function && (object = object->l_next))
        function = loaded_symbol(object, wrapped->name);
    /* An IFUNC resolver may allocate before then, when no thread-local variable can be reached. */
    if (!loaded_agent_is_relocated())
        return function;
    /* A sanitizer takes its stacks by frame pointers, so its functions are only ever jumped to. */
    allocators_survey();
    if (allocators.sanitized)
        rprof_store(&heap_state, HEAP_OFF);
    wrapped->usable_size = loaded_symbol(object, "malloc_usable_size");
    rprof_release(&wrapped->function, function);
    return function;
}

static allocator_function *function_of(struct wrapped *wrapped)
{
    return rprof_acquire(&wrapped->function) ?: find_function(wrapped);
}

/* Not when an allocator calls itself: that block has been in the draw already. */
static bool is_drawn(const struct wrapped *wrapped, uintptr_t caller)
{
    return rprof_load(&heap_state) != HEAP_OFF && rprof_load(&wrapped->function) &&
           !allocators_hold(caller);
}

static void draw_block(const void *block, size_t bytes, uintptr_t caller)
{
    uint64_t weight = block ? draw_weight(bytes, rprof_load(&heap.live_samples)) : 0;

    if (weight)
        blocks_add(block, weight, caller);
}

__attribute__((noinline)) void *allocate_slowly(uintptr_t first, uintptr_t second, uintptr_t third,
                                                struct wrapped *wrapped, size_t bytes,
                                                uintptr_t caller)
{
    allocator_function *function = function_of(wrapped);

    if (rprof_load(&heap_state) == HEAP_OFF && !allocators.sanitized)
        this_draw.countdown = UINT64_MAX;
    if (!is_drawn(wrapped, caller))
        return function(first, second, third);

    void *result = call_unsampled(function, 0, first, second, third);

    if (!wrapped->returns_status)
        draw_block(result, bytes, caller);
    else if ((int)(intptr_t)result == 0)
        draw_block(*(void **)first, bytes, caller);
    return result;
}

static size_t size_step(size_t bytes)
{
    unsigned dropped = 63 - SIZE_STEP_BITS - (unsigned)__builtin_clzl(bytes | 1 << SIZE_STEP_BITS);

    return bytes >> dropped << dropped;
}

/* Or a buffer that grows a few bytes at a time would take a sample at every step. */
static bool is_barely_changed(const struct wrapped *wrapped, void *block, size_t bytes,
                              size_t usable_before)
{
    size_t usable = wrapped->usable_size(block);

    return usable - bytes <= usable >> (SIZE_STEP_BITS - 1) &&
           size_step(usable) == size_step(usable_before);
}

__attribute__((noinline)) void *reallocate_slowly(uintptr_t old, uintptr_t second, uintptr_t third,
                                                  struct wrapped *wrapped, size_t bytes,
                                                  uintptr_t caller)
{
    allocator_function *function = function_of(wrapped);

    if (rprof_load(&heap_state) == HEAP_OFF || !rprof_load(&wrapped->function))
        return function(old, second, third);

    bool is_large = old && bytes >= LARGE_REALLOCATION && wrapped->usable_size;
    size_t usable_before = is_large ? wrapped->usable_size((void *)old) : 0;
    uint64_t birth = block_may_be_sampled((void *)old) ? heap_births() : 0;
    void *block = call_unsampled(function, 0, old, second, third);

    if (is_large && block == (void *)old && is_barely_changed(wrapped, block, bytes, usable_before))
        return block;
    if (birth && (block || !bytes))
        blocks_remove((void *)old, birth);
    if (is_drawn(wrapped, caller))
        draw_block(block, bytes, caller);
    return block;
}

__attribute__((noinline)) void *release_slowly(uintptr_t block, uintptr_t second, uintptr_t third,
                                               struct wrapped *wrapped)
{
    blocks_remove((void *)block, UINT64_MAX);
    return function_of(wrapped)(block, second, third);
}

/* The others are made of this one, not it of them, so it can jump to the allocator. */
EXPORT HOT void *malloc(size_t bytes)
{
    static struct wrapped wrapped = {.name = "malloc"};
    void *(*function)(size_t) = (void *)rprof_load(&wrapped.function);

    if (unlikely(!function || bytes >= this_draw.countdown))
        return allocate_slowly(bytes, 0, 0, &wrapped, bytes,
                               (uintptr_t)__builtin_return_address(0));
    this_draw.countdown -= bytes;
    return function(bytes);
}

EXPORT HOT void free(void *block)
{
    static struct wrapped wrapped = {.name = "free"};

    release(&wrapped, (uintptr_t)block, 0, 0);
}

EXPORT HOT void *calloc(size_t count, size_t bytes)
{
    static struct wrapped wrapped = {.name = "calloc"};

    return allocate(&wrapped, array_bytes(count, bytes), count, bytes, 0);
}

EXPORT HOT void *realloc(void *old, size_t bytes)
{
    static struct wrapped wrapped = {.name = "realloc"};

    return reallocate(&wrapped, bytes, (uintptr_t)old, bytes, 0);
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t bytes)
{
    static struct wrapped wrapped = {.name = "posix_memalign", .returns_status = true};

    return (int)(intptr_t)allocate(&wrapped, bytes, (uintptr_t)block, alignment, bytes);
}

EXPORT void *aligned_alloc(size_t alignment, size_t bytes)
{
    static struct wrapped wrapped = {.name = "aligned_alloc"};

    return allocate(&wrapped, bytes, alignment, bytes, 0);
}

EXPORT void *memalign(size_t alignment, size_t bytes)
{
    static struct wrapped wrapped = {.name = "memalign"};

    return allocate(&wrapped, bytes, alignment, bytes, 0);
}

EXPORT void *valloc(size_t bytes)
{
    static struct wrapped wrapped = {.name = "valloc"};

    return allocate(&wrapped, bytes, bytes, 0, 0);
}

EXPORT void *pvalloc(size_t bytes)
{
    static struct wrapped wrapped = {.name = "pvalloc"};

    return allocate(&wrapped, bytes, bytes, 0, 0);
}
