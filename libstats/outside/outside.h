/* What can be learnt of a process from outside it, above all of one that has no agent. */
#pragma once

#include "decode/decode.h"

struct outside;

/* Starts watching. Without a symbolizer it takes no samples. NULL if memory ran out. */
struct outside *outside_open(int pid, struct symbolizer *symbolizer);
void outside_close(struct outside *outside);

/*
 * Starts sampling, unless it has started, and returns what is to be looked with; or NULL. `usage`
 * is the process's so far. `born_ns` is as in a wall clock.
 */
struct wall_clock *outside_sampler(struct outside *outside, const struct ais_usage *usage,
                                   uint64_t born_ns);

/* As last seen. */
struct cpu_limits outside_limits(const struct outside *outside);

/* Takes what is new. Call it now and then, and once more before the process is reaped. */
void outside_poll(struct outside *outside);

/*
 * Adds open files, rings, threads, samples and the gap "outside-view" to the row of the process.
 * `is_shared` if that stands for many.
 */
void outside_describe(struct outside *outside, struct ais_profile *profile, ais_id process,
                      bool is_shared);

/*
 * Whether a program sets up an io_uring with a system call instruction of its own, as one does that
 * is linked to a static liburing. The agent sees such a ring only with AIS_STATS_DEEP=1.
 */
bool outside_enters_rings_itself(const char *program_path);
