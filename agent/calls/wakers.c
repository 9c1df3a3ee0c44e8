#include "calls/wakers.h"

BULK uint64_t waker_slots[1 << WAKER_SLOT_BITS];

void wakers_expect(const void *address)
{
    uint64_t mark = waker_mark(address);

    if (rprof_load(waker_slot(mark)) >> 32 << 32 != mark)
        rprof_store(waker_slot(mark), mark);
}

void wakers_find(struct io_call *call, const void *address, bool was_woken)
{
    uint64_t mark = waker_mark(address), noted = rprof_load(waker_slot(mark));

    if (!was_woken)
        call->waker = (uint32_t)this_thread.tid;
    else if (noted >> 32 << 32 == mark && (uint32_t)noted != (uint32_t)this_thread.tid)
        call->waker = (uint32_t)noted;
}
