/* The log as what each thread was doing when, for the formats that draw it. */
#pragma once

#include <ais-stats/log.h>

struct track_span {
    ais_id process;
    int32_t tid;
    ais_id thread;
    ais_id sample;
    uint64_t start_ns;
    uint64_t end_ns;
    const struct ais_log_entry *entry;
};

/* By process, by thread id and by time. A thread's spans do not overlap, and some may be empty. */
struct tracks {
    struct track_span *spans;
    size_t count;
};

/* False if memory ran out. Free `spans` in either case. */
bool tracks_build(struct tracks *tracks, const struct ais_profile *profile);

static inline bool spans_share_track(const struct track_span *a, const struct track_span *b)
{
    return a->process == b->process && a->tid == b->tid;
}

/* The name of the span's thread, or "" if another has taken its slot since. */
const char *track_name(const struct ais_profile *profile, const struct track_span *span);
