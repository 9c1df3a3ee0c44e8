/*
 * Reading words of a stack. The part of the thread's own stack that is in use stays mapped, and is
 * read directly; a coroutine's, a signal stack, or a wild address gets checked reads.
 */
#pragma once

#include "platform/compiler.h"
#include "platform/memory.h"

struct stack_memory {
    uintptr_t low; /* a word may be read directly at each of `span` addresses from here */
    uintptr_t span;
    struct window window;
};

/* On the thread that the process started with, which alone has the kernel's stack. */
void stack_memory_first_thread(void);

/* Names a stack of the agent's own, which is thus known not to be the thread's. */
void stack_memory_exclude(const void *start, size_t bytes);

/* Whether `address` is in the frame of a caller on the thread's own stack, as far as walks know. */
bool stack_memory_in_use(uintptr_t address);

/* The same from any stack, but the frame may have returned. */
bool stack_memory_is_own(uintptr_t address);

/* At the start of a walk, and whenever it may have come to another stack. */
void stack_memory_enter(struct stack_memory *memory, uintptr_t stack_pointer);

__attribute__((no_sanitize_address)) static inline bool
stack_memory_read(struct stack_memory *memory, uintptr_t address, uint64_t *word)
{
    uint64_t copy;

    if (address % sizeof(*word))
        return false;
    if (likely(address - memory->low < memory->span)) {
        *word = *(const uint64_t *)address;
        return true;
    }
    if (!window_read(&memory->window, &copy, address, sizeof(copy)))
        return false;
    *word = copy;
    return true;
}
