/*
 * What the holder of a lock does while other threads wait for it. Taking a free lock leaves no
 * trace, so it is the waiters who say what they wait for, and a thread that takes a sample looks
 * whether it holds any of that. Safe in a signal handler.
 */
#pragma once

#include "sampling/stacks.h"

/* The id of the thread that holds the lock, or 0. The lock may have gone meanwhile. */
typedef uint32_t holder_lookup(uintptr_t lock);

void holders_process_starts(void);

/* Before a wait for a lock, which is about to be published on `object`. No writer is held. */
void holders_await(uintptr_t lock, holder_lookup *lookup, rprof_ref object, uint32_t holder);
void holders_stop_waiting(void);

/* Brings the holders that the waiters have published up to date. It may make system calls. */
void holders_refresh(void);

/* The same, for a thread that is about to block, unless it has done so too often of late. */
void holders_refresh_if_due(void);

/*
 * Records the calling thread's sample once more for each lock that it is published to hold, weighed
 * by those who wait. `since_ns` is the start of a sample that stands for exactly its own time, or
 * 0. The thread did not hold `spared` during the sample. The writer is held.
 */
void holders_blame(struct writer *writer, struct sample sample, uint64_t since_ns,
                   uintptr_t spared);
