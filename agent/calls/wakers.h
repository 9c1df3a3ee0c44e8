/*
 * Who ended a wait on a condition, a semaphore, a barrier or a futex. A waiter marks the object's
 * address, and whoever signals a marked address leaves its thread id there. Nothing is locked, and
 * an address that pushes another out of its slot only makes that one's waker unknown.
 */
#pragma once

#include "calls/call.h"
#include "thread/thread.h"

enum {
    WAKER_SLOT_BITS = 10,
};

/* The upper half of an address's hash, then the thread that last signalled it. */
extern INTERNAL uint64_t waker_slots[1 << WAKER_SLOT_BITS];

ALWAYS_INLINE uint64_t waker_mark(const void *address)
{
    return (uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> 32 << 32;
}

ALWAYS_INLINE uint64_t *waker_slot(uint64_t mark)
{
    return &waker_slots[mark >> (64 - WAKER_SLOT_BITS)];
}

/* Before the signal. It writes only when another thread signalled last. Safe in a handler. */
ALWAYS_INLINE void wakers_signal(const void *address)
{
    uint64_t mark = waker_mark(address), noted = rprof_load(waker_slot(mark));

    if (noted >> 32 << 32 == mark && (uint32_t)noted != (uint32_t)this_thread.tid)
        rprof_store(waker_slot(mark), mark | (uint32_t)this_thread.tid);
}

/* Before the wait. */
void wakers_expect(const void *address);

/* Before the end of a wait. One that timed out or was interrupted is its own waker. */
void wakers_find(struct io_call *call, const void *address, bool was_woken);
