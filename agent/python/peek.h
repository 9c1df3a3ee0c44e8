/*
 * Checked reads of the interpreter's memory, cheaper than the kernel's copy: each page is probed
 * once, then read directly. Safe in a signal handler.
 *
 * No page can go between its probe and the read. A thread that does not hold the GIL has whole
 * frames, which keep what they refer to alive; while it does, no other thread frees Python's
 * memory. That leaves the newest frame, which a signal may find before it is set up, pointing
 * anywhere. It is read warily: by the kernel, unless it lies in a page known to be the
 * interpreter's. Without a GIL, other threads free memory at any time, and no page counts as known.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "cpython/layout.h"
#include "platform/compiler.h"
#include "platform/memory.h"

enum {
    PEEK_DOUBTS = 256,
};

struct peek {
    bool wary;
    unsigned doubts; /* since `pages` was emptied; less than PEEK_DOUBTS */
    /* The marks of the pages that have been probed, or the first bytes of those that were noted. */
    uintptr_t pages[512];
};

/* An address in the page, which changes with each doubt. */
ALWAYS_INLINE uintptr_t peek_mark(const struct peek *peek, uintptr_t address)
{
    return (address | (SMALLEST_PAGE - 1)) - peek->doubts;
}

/* Pages stay known between wrapped calls, at which every frame is whole, but not into a signal. */
static inline void peek_doubt_all(struct peek *peek, bool has_gil)
{
    if (has_gil && peek->doubts + 1 < PEEK_DOUBTS) {
        peek->doubts++;
    } else {
        memset(peek->pages, 0, sizeof(peek->pages));
        peek->doubts = 0;
    }
}

ALWAYS_INLINE uintptr_t *peek_slot(struct peek *peek, uintptr_t address)
{
    return &peek->pages[address / SMALLEST_PAGE % countof(peek->pages)];
}

/* What was read warily from there has proved to be the interpreter's. */
void peek_note(struct peek *peek, uintptr_t address, size_t bytes);

bool peek_slowly(struct peek *peek, void *to, uintptr_t address, size_t bytes);

/* At most a page. */
ALWAYS_INLINE bool peek_bytes(struct peek *peek, void *to, uintptr_t address, size_t bytes)
{
    if (unlikely(*peek_slot(peek, address) != peek_mark(peek, address + bytes - 1)))
        return peek_slowly(peek, to, address, bytes);
    memcpy(to, (const void *)address, bytes);
    return true;
}

/* 0 if it cannot be read. */
ALWAYS_INLINE uint64_t peek_word(struct peek *peek, uintptr_t address)
{
    uint64_t word;

    return peek_bytes(peek, &word, address, sizeof(word)) ? word : 0;
}

/* The agent's way of reading memory, for cpython/reader.h. */
struct cpython_memory {
    struct peek peek;
};

ALWAYS_INLINE size_t cpython_memory_copy(struct cpython_memory *memory, void *to, uintptr_t address,
                                         size_t bytes)
{
    (void)memory;
    return memory_read_some(to, address, bytes);
}

ALWAYS_INLINE bool cpython_memory_peek(struct cpython_memory *memory, void *to, uintptr_t address,
                                       size_t bytes)
{
    return peek_bytes(&memory->peek, to, address, bytes);
}

ALWAYS_INLINE void cpython_memory_vouch(struct cpython_memory *memory, uintptr_t frame,
                                        uintptr_t code, const struct cpython_layout *layout)
{
    if (likely(!memory->peek.wary))
        return;
    memory->peek.wary = false;
    peek_note(&memory->peek, frame, layout->frame_bytes);
    peek_note(&memory->peek, code, layout->code_bytes);
}
