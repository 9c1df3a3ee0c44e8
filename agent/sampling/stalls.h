/*
 * Stalls: a thread's time off the CPU that no wrapper timed. Between two readings that is the time
 * outside calls less the CPU time outside calls, and the kernel's counts of switches and faults say
 * why. Safe in a signal handler.
 */
#pragma once

#include <ucontext.h>

#include "sampling/stacks.h"

/* Where a tick found its thread. */
struct interruption {
    const ucontext_t *context;
    uint64_t cpu_ns;         /* the thread's clock */
    bool in_kernel;          /* as far as a timer's tick shows */
    uintptr_t fault_address; /* if the signal is for a major fault that has just been served */
};

/* `is_new` unless the thread ran before the agent did. */
void stalls_thread_starts(uint64_t cpu_ns, bool is_new);

/* The part of the kernel's count of the thread's time in the run queue that is accounted for. */
uint64_t stalls_queued_ns(void);

/* Follows the start, to count from the usage that the image before published. */
void stalls_include_exec(uint64_t cpu_ns, uint64_t queued_ns);

/* False if the thread has had a CPU or been in a call for nearly all of the time since a reading.
 */
bool stalls_are_possible(uint64_t cpu_ns);

/* These need the writer held and every signal blocked. */

/* Counts the stalls since the last reading. True if they have a use for this tick's stack. */
bool stalls_count(struct writer *writer, const struct interruption *tick);

/* Follows that. `cpu` is the tick's sample, and gets a cause if its time was a fault's. */
void stalls_place(struct writer *writer, struct sample *cpu);

void stalls_thread_ends(struct writer *writer, uint64_t cpu_ns);
