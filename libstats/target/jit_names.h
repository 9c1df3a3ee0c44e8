/* Having Java and node write the perf maps that name their compiled code. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    JIT_SETTINGS = 2,
};

/* By AIS_STATS_JIT_NAMES. */
bool jit_names_are_wanted(void);

/* Makes the "NAME=VALUE" of each, for free(). False if memory ran out. */
bool jit_names_make_settings(char *settings[static JIT_SETTINGS]);

/* A zeroed one is for a process that has just been found. */
struct jit_schedule {
    uint64_t due_ns;
    uint64_t period_ns;
    bool has_asked;
    int connection; /* of the latest request, left open so that Java can answer */
};

/* Java writes its map only at its exit, or on request. So this asks now and then, and never waits.
 */
void jit_names_poll(struct jit_schedule *schedule, int pid);
void jit_names_hang_up(struct jit_schedule *schedule);
