/* Collecting the sightings of a measured process, within a small share of the reader's time. */
#pragma once

#include "decode/sightings.h"
#include "segment/segment.h"
#include "symbols/symbolizer.h"

/* Starts zeroed. */
struct lookout {
    struct sightings sightings;
    struct wall_clock *clock; /* for the time that bypasses the agent */
    uint64_t program;         /* the inode */
    bool is_bypassed;         /* the agent sees next to nothing of it */
    uint64_t threads_due_ns;  /* all on CLOCK_MONOTONIC */
    uint64_t files_due_ns;
    uint64_t limits_due_ns;
};

/*
 * Does what is due. A short process costs next to nothing. `symbolizer` may be NULL. The looks at
 * the mapped files of all processes take turns, and `last_turn_ns` is the latest that was given.
 */
void lookout_poll(struct lookout *lookout, int pid, struct segment *segment,
                  struct symbolizer *symbolizer, uint64_t *last_turn_ns);

/* Looks at its threads if they bypass the agent just now, and returns whether they do. */
bool lookout_look(struct lookout *lookout, struct segment *segment);

/* After the segment has been decoded. */
void lookout_describe(struct lookout *lookout, struct ais_profile *profile, ais_id process);
void lookout_free(struct lookout *lookout);
