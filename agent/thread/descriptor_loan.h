/*
 * Lets the agent take a descriptor for a moment while the program has other threads, one of which
 * may count on the lowest free number, or close or replace the one that is taken. Their calls that
 * do so wait until it is given back. Safe in a signal handler.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "platform/compiler.h"

/* A forked child must clear this: it has none of the threads that would. */
extern INTERNAL uint32_t descriptor_loans;

/*
 * With signals blocked. False if another thread is already in such a call, and may notice. Either
 * way, descriptor_loan_end() must follow.
 */
bool descriptor_loan_begin(void);
/* After false: waits out the calls that never block. An open may still get a higher number. */
bool descriptor_loan_insist(void);
void descriptor_loan_end(void);

void descriptor_loan_wait(void);

/* Around a call of the program's that makes, replaces or copies descriptors, and never blocks. */
void descriptors_change_begin(void);
void descriptors_change_end(void);

/* Before one that may block. Opens and closes show in the thread's slot meanwhile. */
ALWAYS_INLINE void descriptors_will_change(void)
{
    if (unlikely(__atomic_load_n(&descriptor_loans, __ATOMIC_RELAXED)))
        descriptor_loan_wait();
}
