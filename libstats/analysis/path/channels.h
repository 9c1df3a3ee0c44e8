/* The threads that could have ended a wait, by what they used. */
#pragma once

#include "analysis/path/histories.h"

enum channel_side {
    SIDE_READER,
    SIDE_WRITER,
    SIDE_SERVER, /* it answers the clients that call on this address */
    SIDE_FELLOW, /* it waits on the same lock, semaphore or the like as other processes do */
};

struct channel_end {
    const char *name; /* the profile's copy */
    uint32_t side;
    ais_id thread;
    uint64_t calls;
};

struct channel_ends {
    const struct channel_end *first;
    const struct channel_end *end;
};

struct channels {
    struct ais_profile *profile;
    struct channel_end *ends; /* by name, side and thread */
    size_t count;
    bool *serves;     /* by thread: it answers clients */
    bool *listens;    /* by process: it, or a child, takes connections */
    bool *has_served; /* by process: it, or a child, has answered a client */
};

/* False if memory ran out. Close it in either case. */
bool channels_open(struct channels *channels, struct ais_profile *profile,
                   const struct histories *histories);
void channels_close(struct channels *channels);

/* Those at the other end of what `thread` waited on. It may be among them. */
struct channel_ends channels_opposite(const struct channels *channels, ais_id thread,
                                      const struct ais_sample *wait);
