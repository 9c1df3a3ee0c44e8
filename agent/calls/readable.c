#include "calls/readable.h"

#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

#include "calls/state.h"
#include "platform/next.h"
#include "unwind/stack_memory.h"

static uint64_t mapping_changes;

void paths_forget_pages(void)
{
    rprof_add_shared(&mapping_changes, 1);
}

/* From the program's headers to the break lie only its image and its heap, if the kernel put it. */
static bool in_image_or_heap(uintptr_t address)
{
    static uintptr_t image;
    static void *cache;
    const uintptr_t *heap_end = next_cached(&cache, "__curbrk");

    if (unlikely(!rprof_load(&image)))
        rprof_store(&image, getauxval(AT_BASE) ? getauxval(AT_PHDR) : UINTPTR_MAX);
    return heap_end && address >= rprof_load(&image) && address < rprof_load(heap_end);
}

/* Elsewhere libc unmaps memory past the wrappers: in free, realloc and dlclose, among others. */
static bool is_still_readable(uintptr_t address)
{
    return page_floor(address) == this_io.path_page &&
           rprof_load(&mapping_changes) == this_io.path_page_changes && address >= SMALLEST_PAGE &&
           (in_image_or_heap(address) || stack_memory_in_use(address));
}

static bool ask_kernel(uintptr_t page)
{
    uint64_t changes = rprof_load(&mapping_changes);
    bool readable = page_is_readable(page);

    this_io.path_page = 0;
    signal_fence();
    this_io.path_page_changes = changes;
    signal_fence();
    this_io.path_page = readable ? page : 0;
    return readable;
}

bool path_is_readable(const char *path, bool careful)
{
    for (uintptr_t at = (uintptr_t)path; at - (uintptr_t)path < PATH_MAX;) {
        size_t rest = SMALLEST_PAGE - at % SMALLEST_PAGE;

        if ((careful || !is_still_readable(at)) && !ask_kernel(page_floor(at)))
            return false;
        if (strnlen((const char *)at, rest) < rest)
            return true;
        at += rest;
    }
    return false;
}

bool argument_is_readable(const void *start, size_t bytes)
{
    for (uintptr_t at = (uintptr_t)start; at - (uintptr_t)start < bytes;
         at = page_floor(at) + SMALLEST_PAGE) {
        if (!stack_memory_in_use(at) && !is_still_readable(at) && !ask_kernel(page_floor(at)))
            return false;
    }
    return true;
}
