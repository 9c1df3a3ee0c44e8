/*
 * What an agent tells the agent of the next image, in a variable that the program never sees. It
 * saves the reading of /proc, names a parent that may be dead by then, and lists the variables that
 * were added to the environment for the agent's sake. Safe in a signal handler.
 */
#pragma once

#include <stdbool.h>

#include "platform/compiler.h"
#include "platform/text.h"
#include "platform/time_namespace.h"
#include "rprof/segment.h"

#define HANDOFF_VARIABLE "AIS_STATS_HANDOFF"

enum handoff_kind {
    HANDOFF_NONE,
    HANDOFF_SAME_PROCESS,
    HANDOFF_CHILD,
};

struct handoff {
    struct rprof_identity sender;
    uint64_t run_ids[RPROF_MAX_RUNS];
    uint64_t boot_time_ns; /* for a child: CLOCK_BOOTTIME, from before it existed */
    uint64_t queued_ns;    /* for the same process: see stalls_queued_ns() */
    uint8_t kind;
    bool traced;
    uint16_t name_suffix;    /* of the sender's segment */
    uint32_t preload_length; /* plus one, of the program's own LD_PRELOAD; 0 if that is unchanged */
    uint32_t forbidden_calls;
    uint32_t without_locks; /* whether the new image is sure to start with no POSIX lock */
    struct time_namespace time_namespace;
};

enum {
    /* The name, '=', the digits and a NUL. Then may come ",NAME" for each variable to hide. */
    HANDOFF_BYTES = sizeof(HANDOFF_VARIABLE) + 2 * sizeof(struct handoff) + 1,
};

/* What this image was told; zeroed if nothing. */
extern INTERNAL struct handoff received;

void handoff_write(struct text *text, const struct handoff *handoff);
void handoff_receive(void);

/* Leaves `environ` as the program that ran this one meant it. Needs libc to have started. */
void handoff_hide(void);
