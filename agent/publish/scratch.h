/*
 * Private memory that lasts as long as the segment does: it is never freed, and a forked child
 * finds it zeroed and must not use it. Lock-free, and safe in a signal handler.
 */
#pragma once

#include <stddef.h>

/* Zeroed and aligned to a cache line, or NULL. */
void *scratch_take(size_t bytes);

/* Gives the pages of a large block back to the kernel. The block must not be used again. */
void scratch_discard(void *block, size_t bytes);

/* Starts afresh, as a forked child must. */
void scratch_forget(void);
