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
 * With signals blocked. False if another thread is already opening or closing a file, and may
 * notice. Either way, descriptor_loan_end() must follow.
 */
bool descriptor_loan_begin(void);
void descriptor_loan_end(void);

void descriptor_loan_wait(void);

/* Before a call of the program's that makes, replaces or closes a descriptor. */
ALWAYS_INLINE void descriptors_will_change(void)
{
    if (unlikely(__atomic_load_n(&descriptor_loans, __ATOMIC_RELAXED)))
        descriptor_loan_wait();
}
