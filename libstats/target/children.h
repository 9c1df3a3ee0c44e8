/*
 * What parents saw of their children. Only a parent knows which signal killed a child, or that it
 * started one which never had an agent.
 */
#pragma once

#include "decode/decode.h"

struct children {
    struct sighting *sightings;
    size_t count;
};

/* The times between which the reader was there to see a child's segment. */
struct watched_span {
    uint64_t from_ns;
    uint64_t until_ns;
    bool explained;  /* a gap already says why agents did not start */
    bool files_only; /* the reader was given segments, and looked for no others */
    bool other_pids; /* some rows are of another PID namespace, and may not match their notes */
};

/*
 * Notes what the decoded process saw, and adds the gaps for obstacles. `children` may be NULL, for
 * the gaps alone.
 */
void children_note(struct children *children, const struct decoder *decoder);

/*
 * A process ended after an exec that started no agent. That is a gap, unless its parent says that
 * it was killed, perhaps before the agent could start.
 */
void children_note_silent_exec(struct children *children, uint64_t key);

/* Appends copies of the sightings in `other`. */
void children_include(struct children *children, const struct children *other);

/* Gives rows their end states, and rows to the children that have none. `span` may be NULL. */
void children_apply(struct children *children, struct ais_profile *profile,
                    const struct watched_span *span);

void children_free(struct children *children);
