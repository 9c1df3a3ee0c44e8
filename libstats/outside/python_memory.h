/*
 * The reader's way of reading memory, for cpython/reader.h: whole pages, each copied once. That
 * saves system calls, and keeps the frames of a running thread as they were at one instant.
 */
#pragma once

#include "cpython/reader.h"

enum {
    COPIED_PAGE_BYTES = 4096,
    COPIED_PAGES = 32,
};

struct cpython_memory {
    const struct subject *subject;
    uint64_t addresses[COPIED_PAGES]; /* of each page's last byte; 0 for none */
    uint8_t pages[COPIED_PAGES][COPIED_PAGE_BYTES];
};

static inline void python_memory_forget(struct cpython_memory *memory)
{
    memset(memory->addresses, 0, sizeof(memory->addresses));
}

size_t cpython_memory_copy(struct cpython_memory *memory, void *to, uintptr_t address,
                           size_t bytes);

static inline bool cpython_memory_peek(struct cpython_memory *memory, void *to, uintptr_t address,
                                       size_t bytes)
{
    return cpython_memory_copy(memory, to, address, bytes) == bytes;
}

static inline void cpython_memory_vouch(struct cpython_memory *memory, uintptr_t frame,
                                        uintptr_t code, const struct cpython_layout *layout)
{
    (void)memory, (void)frame, (void)code, (void)layout;
}
