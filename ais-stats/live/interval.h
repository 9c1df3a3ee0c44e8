/* What a live view shows at one moment. */
#pragma once

#include <ais-stats/profile.h>

struct interval {
    const struct ais_profile *whole;  /* everything up to its end */
    const struct ais_profile *change; /* what happened within it */
    double seconds;
};

/* `seconds` is negative for a count that nobody made. */
static inline uint64_t per_second(uint64_t count, double seconds)
{
    return count == AIS_UNKNOWN || seconds < 0 ? AIS_UNKNOWN
                                               : (uint64_t)((double)count / seconds * 2 + 1) / 2;
}

/* Of one CPU or thread, in percent. */
static inline double percent_of(uint64_t time_ns, double seconds)
{
    return time_ns == AIS_UNKNOWN ? 0 : (double)time_ns / seconds / 1e7;
}

static inline unsigned count_running(const struct ais_profile *profile)
{
    unsigned running = 0;

    for (ais_id id = 1; id <= ais_profile_count(profile, AIS_PROCESSES); id++) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);
        running += process->state == AIS_RUNNING;
    }
    return running;
}

/* Whether no process has an agent, so that the I/O on files is unknown rather than none. */
static inline bool is_outside_only(const struct ais_profile *profile)
{
    ais_id count = ais_profile_count(profile, AIS_PROCESSES), id = 1;

    while (id <= count &&
           ((const struct ais_process *)ais_profile_row(profile, AIS_PROCESSES, id))->outside)
        id++;
    return count && id > count;
}

static inline bool is_storage(const struct ais_file *file)
{
    return file->kind == AIS_KIND_FILE || file->kind == AIS_KIND_BLOCK;
}
