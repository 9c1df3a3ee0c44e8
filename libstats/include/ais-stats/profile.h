/* A profile: immutable tables, the same from a live process, a dead one, a file or a merge. */
#ifndef AIS_STATS_PROFILE_H
#define AIS_STATS_PROFILE_H

#include <ais-stats/rows.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Any number of threads may read one profile. */
struct ais_profile;

enum ais_table {
    AIS_RUNS,
    AIS_PROCESSES,
    AIS_THREADS,
    AIS_MOUNTS,
    AIS_FILES,
    AIS_TRANSFERS,
    AIS_FAILURES,
    AIS_DISTRIBUTIONS,
    AIS_MAPPINGS,
    AIS_FUNCTIONS,
    AIS_LOCATIONS,
    AIS_FRAMES,
    AIS_SAMPLES,
    AIS_POINTS,
    AIS_CALLS,
    AIS_GAPS,
    AIS_FINDINGS,
    /* The headers of these parts name the tables in their ranges. */
    AIS_WAIT_TABLES = 17,    /* waits.h */
    AIS_COUNTER_TABLES = 24, /* counters.h */
    AIS_ASYNC_TABLES = 32,   /* async.h */
    AIS_CHANNELS = 35,       /* of struct ais_channel, in log.h */
    AIS_OUTSIDE_TABLES = 36, /* outside.h */
    AIS_LOG_TABLES = 40,     /* log.h */
    AIS_MEMORY_TABLES = 42,  /* memory.h, also 45 */
    AIS_RANKS = 44,          /* of struct ais_run: the ranks within a launch */
    AIS_GPU_TABLES = 48,     /* gpu.h */
    AIS_TABLE_LIMIT = 64
};

AIS_API void ais_profile_free(struct ais_profile *profile);

AIS_API const struct ais_totals *ais_profile_totals(const struct ais_profile *profile);

/* A table's ids run from 1 to its count. */
AIS_API ais_id ais_profile_count(const struct ais_profile *profile, unsigned table);

/* The row, good until the profile is freed; NULL if there is none with that id. */
AIS_API const void *ais_profile_row(const struct ais_profile *profile, unsigned table, ais_id id);

/* NULL if there were no such calls, or if the file never became busy. */
AIS_API const struct ais_distribution *ais_profile_distribution(const struct ais_profile *profile,
                                                                ais_id thread, ais_id file,
                                                                enum ais_op op, enum ais_kind kind);

AIS_API uint64_t ais_bucket_floor(unsigned bucket);
AIS_API uint64_t ais_histogram_count(const struct ais_histogram *histogram);
/* The lower edge of the bucket that holds that fraction of the values; AIS_UNKNOWN if empty. */
AIS_API uint64_t ais_histogram_quantile(const struct ais_histogram *histogram, double fraction);

/* Each gives "unknown" for a value that it does not know. */
AIS_API const char *ais_op_name(unsigned op);
AIS_API const char *ais_interface_name(unsigned interface);
AIS_API const char *ais_kind_name(unsigned kind);
AIS_API const char *ais_state_name(unsigned state);
AIS_API const char *ais_thread_state_name(unsigned state);
AIS_API const char *ais_time_cause_name(unsigned cause);
AIS_API const char *ais_frame_kind_name(unsigned kind);
AIS_API const char *ais_errno_name(unsigned error); /* such as "ENOENT" */

/* The ids that findings can have, from index 0; NULL past the last. */
AIS_API const char *ais_finding_id(unsigned index);

/* The first eight bytes of a saved profile. */
#define AIS_PROFILE_MAGIC "RPROFSAV"

/* Reads a profile that was written as AIS_FORMAT_RPROF. It need not be trusted. */
AIS_API enum ais_status ais_profile_load(const char *path, struct ais_profile **profile);
AIS_API enum ais_status ais_profile_load_fd(int fd, struct ais_profile **profile);

/* Gives input number `index` to a merge, which frees it. */
typedef enum ais_status ais_profile_source(void *context, size_t index,
                                           struct ais_profile **profile);

/*
 * Adds up `count` profiles, holding one at a time. An input that fails becomes a gap with its error
 * message, unless all fail. No process is counted twice: of two inputs that share one, the more
 * complete is used, for which the others may be asked for a second time.
 */
AIS_API enum ais_status ais_profile_merge(ais_profile_source *source, void *context, size_t count,
                                          struct ais_profile **merged);

/* What happened between two snapshots of the same target. */
AIS_API enum ais_status ais_profile_window(const struct ais_profile *earlier,
                                           const struct ais_profile *later,
                                           struct ais_profile **window);

#ifdef __cplusplus
}
#endif
#endif
