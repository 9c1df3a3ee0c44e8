/* Large tables are read at random, where small pages cost a TLB miss for nearly every row. */
#pragma once

#include <stdint.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE_BYTES = 2 * 1024 * 1024,
};

/* For memory that has not been touched yet, or NULL. Returns it. */
static inline void *prefer_huge_pages(void *memory, size_t bytes)
{
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE_BYTES;

    if (memory && bytes >= skipped + HUGE_PAGE_BYTES)
        madvise((char *)memory + skipped, (bytes - skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES,
                MADV_HUGEPAGE);
    return memory;
}
