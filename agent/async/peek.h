/*
 * Reading what the program is about to hand to the kernel, which would answer a bad pointer with
 * EFAULT. Keeps errno, and is safe in a signal handler.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "platform/compiler.h"
#include "platform/memory.h"
#include "rprof/seqlock.h"

enum {
    PEEK_PAGE_SHIFT = 12,
    PEEK_REMEMBERED_PAGES = 1024,
};

/* The numbers, plus one, of pages that were found readable. */
extern INTERNAL uintptr_t peek_pages[PEEK_REMEMBERED_PAGES];

bool peek_readable_slowly(const void *address, size_t bytes);

/* Asks the kernel only about pages that are new. */
ALWAYS_INLINE bool peek_readable(const void *address, size_t bytes)
{
    uintptr_t page = (uintptr_t)address >> PEEK_PAGE_SHIFT;

    return likely(rprof_load(&peek_pages[page % PEEK_REMEMBERED_PAGES]) == page + 1 &&
                  ((uintptr_t)address + bytes - 1) >> PEEK_PAGE_SHIFT == page) ||
           peek_readable_slowly(address, bytes);
}

void peek_forget(const void *address, size_t bytes);

/* The bytes that an array of struct iovec asks for; 0 if the kernel will refuse it. */
uint64_t peek_vector_bytes(uint64_t address, uint64_t count);
