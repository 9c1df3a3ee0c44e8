/* What can be learnt of a process from outside it, above all of one that has no agent. */
#pragma once

#include "decode/decode.h"

struct outside;

/* Starts watching. NULL if memory ran out. */
struct outside *outside_open(int pid);
void outside_close(struct outside *outside);

/*
 * Starts sampling, where perf_event_open allows it. A first description does so too, but only for
 * the next: the samples of an instant would be taken for the shares of a whole life.
 */
void outside_start_sampling(struct outside *outside);

/* Takes what is new. Call it now and then, and once more before the process is reaped. */
void outside_poll(struct outside *outside);

/* Adds open files, rings, samples and the gap "outside-view" to the row of the process. */
void outside_describe(struct outside *outside, struct ais_profile *profile, ais_id process,
                      struct symbolizer *symbolizer);

/*
 * Whether a program sets up an io_uring with a system call instruction of its own, as one does that
 * is linked to a static liburing. The agent sees such a ring only with AIS_STATS_DEEP=1.
 */
bool outside_enters_rings_itself(const char *program_path);
