/* Collecting the sightings of a measured process, within a small share of the reader's time. */
#pragma once

#include "decode/sightings.h"
#include "segment/segment.h"

struct lookout {
    struct sightings sightings;
    uint64_t threads_seen_ns; /* all on CLOCK_MONOTONIC */
    uint64_t threads_due_ns;
    uint64_t files_due_ns;
    uint64_t limits_due_ns;
};

/* Does what is due. A short process costs nothing. */
void lookout_poll(struct lookout *lookout, int pid, struct segment *segment);
void lookout_free(struct lookout *lookout);
