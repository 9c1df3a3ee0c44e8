/*
 * Checked reads of this process's memory. The kernel does the copying, so an address that is wrong,
 * or that another thread is unmapping, is an error and not a fault. Safe in a signal handler.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SMALLEST_PAGE = 4096,
};

static inline uintptr_t page_floor(uintptr_t address)
{
    return address & -(uintptr_t)SMALLEST_PAGE;
}

/* Copies up to the first byte that cannot be read, and returns how many. */
size_t memory_read_some(void *to, uintptr_t address, size_t bytes);
bool memory_read(void *to, uintptr_t address, size_t bytes);

/* Much cheaper than a copy, but the answer holds only while nobody unmaps the page. */
bool page_is_readable(uintptr_t address);

/* For a wrapper's argument, which is taken to be good where a sandbox refuses the probe. */
bool is_readable(const void *address);
/* The same for an array that ends at NULL, and the start of each string in it. True of NULL. */
bool strings_are_readable(char *const strings[]);

/* Like memory_read_some(), but by probing each page: for memory that no other thread unmaps. */
size_t memory_probe_and_read(void *to, uintptr_t address, size_t bytes);

/* From pages that are readable. Not memcpy, with which a sanitizer would check the bounds. */
void memory_copy_probed(void *to, uintptr_t address, size_t bytes);

/* A copy of one page, for many small reads at the price of one. It goes stale: close it first. */
struct window {
    uintptr_t page;
    uint8_t bytes[SMALLEST_PAGE];
};

static inline void window_close(struct window *window)
{
    window->page = 1;
}

bool window_read(struct window *window, void *to, uintptr_t address, size_t bytes);
