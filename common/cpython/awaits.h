/*
 * What a waiting asyncio loop waits for: a chain of suspended coroutines. It starts in the task
 * that the program gave the loop, and goes on into the task that that one awaits. Where one awaits
 * several, one of those is drawn, so that samples share the time among them.
 */
#pragma once

#include "cpython/frames.h"

enum {
    AWAIT_FRAMES = 48,
    WAITED_NS_PER_COPY = 100 * 1000,
};

/* Starts zeroed, and is kept from one search to the next. */
struct cpython_awaits {
    unsigned count;
    uintptr_t frames[AWAIT_FRAMES]; /* outermost first; each is foreign */
    uintptr_t stream;               /* the StreamReader that the innermost reads, or 0 */

    uint64_t random;
    uint16_t task_coroutine; /* offsets */
    uint16_t task_link;
    uintptr_t loop_globals;
    uintptr_t all_tasks; /* that those lead to */
    struct {
        uintptr_t type;
        uint8_t kind;
    } kinds[64];
    struct {
        uintptr_t collection;
        uint64_t index;
    } bookmarks[8];
};

/*
 * For a thread whose innermost frames have ROLE_EVENT_LOOP. The search may take about a hundredth
 * of `waited_ns`, besides a small fixed share.
 */
void cpython_find_awaits(struct cpython_reader *reader, struct cpython_awaits *awaits,
                         uintptr_t thread_state, uint64_t waited_ns);

/* The descriptor of the socket that the latest chain waits to read, or -1. */
int cpython_awaited_socket(struct cpython_reader *reader, const struct cpython_awaits *awaits);
