/* How much of what each row of a profile did lies in a stretch, by the log and by the timeline. */
#pragma once

#include "base/counts.h"
#include "derive/stretch.h"
#include "profile/samples.h"

struct share {
    uint64_t inside;
    uint64_t all;
};

static inline void share_add(struct share *sum, struct share part)
{
    count_add(&sum->inside, part.inside);
    count_add(&sum->all, part.all);
}

enum {
    OPS = AIS_OP_WAIT + 1,
    USAGE_FIELDS = sizeof(struct ais_usage) / sizeof(uint64_t),
};

/* The logged time of a thread or a process. */
struct time_shares {
    struct share life;
    struct share cpu;
    struct share cpu_in_calls; /* and in waits */
    struct share cpu_in_io;
    struct share io;
    struct share storage;
    struct share transfers[2]; /* reads and writes of files and block devices */
    struct share metadata;
    struct share causes[AIS_TIME_UNKNOWN + 1][2]; /* timed, and estimated */
    uint64_t first_ns;                            /* 0 if nothing was logged */
    uint64_t last_ns;
};

struct sample_shares {
    struct share weights[SAMPLE_TIME_KINDS];
    struct share counts[SAMPLE_TIME_KINDS];
};

/* What a process's points grew by. */
struct point_shares {
    struct share bytes[2];
    struct share usage[USAGE_FIELDS];
    uint64_t resident_bytes; /* at its last point in the stretch; 0 if there is none */
    uint64_t peak_resident_bytes;
};

/* Each array is by id. */
struct shares {
    const struct ais_profile *profile;
    const struct stretch *stretch;
    struct sample_shares *samples;
    struct share *holds;
    struct time_shares *threads;
    struct time_shares *processes;
    struct point_shares *points; /* by process */
    struct share (*files)[OPS];  /* 0 has those of all files */
};

/* False if memory ran out. Free them in either case. */
bool shares_measure(struct shares *shares, const struct ais_profile *profile,
                    const struct stretch *stretch);
void shares_free(struct shares *shares);

/* The ranges of the entry's process that meet it. */
struct ranges ranges_of_entry(const struct shares *shares, const struct ais_log_entry *entry);

/* Whether its reads and writes count in the totals. It may be NULL. */
bool file_is_storage(const struct ais_file *file);
