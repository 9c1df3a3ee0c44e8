/*
 * A device's ring of timestamped samples: many writers, any number of readers, and nobody waits.
 *
 * Every record has a ticket, drawn from the device's `head`, and belongs in slot ticket % slots.
 * A slot's state is 2 * ticket + 1 while that record is being written, and one more when it is
 * done.
 *
 *     writer                                   reader, for each ticket below head
 *     ticket = head++                          state = slot's state             (acquire)
 *     state = slot's state                     if it is done(ticket):
 *     give up if it is odd, or later               copy the record
 *     swap in writing(ticket), or give up          fence                        (acquire)
 *     fence                     (release)          received if the state is unchanged, else lost
 *     store the record                         if it is later, or odd and earlier: lost
 *     state = done(ticket)      (release)      otherwise: pending
 *
 * Only the writer that made a state odd stores to that slot, and states only grow. So a copy with
 * done(ticket) before and after it is that ticket's whole record, by the seqlock's argument. A
 * writer that is stopped, killed or interrupted by its own signal handler keeps one slot odd, and
 * the records that belong there meanwhile are lost; it holds nobody up.
 *
 * A pending ticket's writer may be slow, or may have died or given up. The reader comes back later,
 * or calls the ticket lost whenever it likes. Since it judges each ticket exactly once, received +
 * lost = produced, whatever the writers do.
 */
#pragma once

#include "rprof/sampling.h"
#include "rprof/seqlock.h"

struct rprof_record {
    uint64_t time_ns;
    uint64_t pc;        /* absolute */
    uint64_t weight_ns; /* the time that it stands for; 0 if unknown */
    rprof_ref stack;
    uint32_t thread; /* the tid; on a GPU, the wave */
    uint32_t cpu;    /* on a GPU, the hardware id */
    uint32_t workgroup[3];
    uint64_t execution_mask;
};

struct rprof_ring_slot {
    uint64_t state;
    struct rprof_record record;
};

_Static_assert(sizeof(struct rprof_ring_slot) == 64, "see docs/segment/sampling.md");

enum rprof_verdict {
    RPROF_RECEIVED,
    RPROF_LOST,
    RPROF_PENDING,
};

/* `ticket` was drawn with rprof_add_shared(&device->head, 1), and `slot` is where it belongs. */
static inline void rprof_ring_put(struct rprof_ring_slot *slot, uint64_t ticket,
                                  const struct rprof_record *record)
{
    uint64_t writing = 2 * ticket + 1;
    uint64_t state = rprof_load(&slot->state);

    if (state & 1 || state > writing ||
        !__atomic_compare_exchange_n(&slot->state, &state, writing, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED))
        return;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    rprof_copy_words(&slot->record, record, sizeof(*record));
    rprof_release(&slot->state, writing + 1);
}

static inline enum rprof_verdict rprof_ring_get(const struct rprof_ring_slot *slot, uint64_t ticket,
                                                struct rprof_record *copy)
{
    uint64_t writing = 2 * ticket + 1;
    uint64_t state = rprof_acquire(&slot->state);

    if (state == writing + 1) {
        rprof_copy_words(copy, &slot->record, sizeof(*copy));
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        return rprof_load(&slot->state) == state ? RPROF_RECEIVED : RPROF_LOST;
    }
    return state > writing || (state & 1 && state < writing) ? RPROF_LOST : RPROF_PENDING;
}
