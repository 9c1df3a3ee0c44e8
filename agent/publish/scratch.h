/*
 * Private memory that is never freed. A forked child keeps a copy, but whatever in it speaks of the
 * segment speaks of the parent's. Lock-free, and safe in a signal handler.
 */
#pragma once

#include <stddef.h>

/* Zeroed and aligned to a cache line, or NULL. */
void *scratch_take(size_t bytes);

/* Gives the pages of a large block back to the kernel. The block must not be used again. */
void scratch_discard(void *block, size_t bytes);
