/*
 * One look at every thread of some processes, which completes the table AIS_BLOCKED.
 *
 * All threads are listed before anything else is read of any, segments included, and those that
 * wait for a holder are checked again at the very end. Threads that have not run in between were
 * all asleep at once, while their holders were read: a cycle of them is no accident of timing.
 */
#pragma once

#include "symbols/symbolizer.h"

/* Starts zeroed, but for the first two. */
struct look {
    struct ais_profile *profile;
    struct symbolizer *symbolizer;
    struct looked_at *processes;
    size_t count;
};

/* `key` is that of the process's row, which need not be there yet. */
void look_add(struct look *look, int pid, uint64_t key);

/* Adds to the rows that the agents published, and frees the look. */
void look_finish(struct look *look);
