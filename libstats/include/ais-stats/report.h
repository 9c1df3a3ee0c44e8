/* Writing a profile as a report. */
#ifndef AIS_STATS_REPORT_H
#define AIS_STATS_REPORT_H

#include <ais-stats/profile.h>

#ifdef __cplusplus
extern "C" {
#endif

enum ais_format {
    AIS_FORMAT_TEXT,
    AIS_FORMAT_JSON,
    AIS_FORMAT_CSV,
    AIS_FORMAT_HTML,
    AIS_FORMAT_FOLDED,
    AIS_FORMAT_PPROF,
    AIS_FORMAT_TRACE,
    AIS_FORMAT_PROMETHEUS,
    AIS_FORMAT_RPROF
};

enum ais_sort {
    AIS_SORT_TIME,
    AIS_SORT_BYTES,
    AIS_SORT_OPS,
    AIS_SORT_ERRORS,
    AIS_SORT_NAME
};

/* What folded stacks hold. */
enum ais_stacks {
    AIS_STACKS_CPU = 1 << 0,
    AIS_STACKS_IO = 1 << 1,
    AIS_STACKS_WAIT = 1 << 2,     /* waits other than I/O calls */
    AIS_STACKS_CRITICAL = 1 << 3, /* elapsed time, on the critical path */
    /* Bytes of the heap. Each stands alone. */
    AIS_STACKS_MEMORY = 1 << 4, /* held at the snapshot, or at the end */
    AIS_STACKS_PEAK = 1 << 5,
    AIS_STACKS_ALLOCATED = 1 << 6
};

/* Zero is the default for every field but `size`. */
struct ais_report_options {
    size_t size; /* sizeof(struct ais_report_options) */
    enum ais_format format;
    enum ais_sort sort;
    unsigned top;               /* rows in each table of the formats that cut them */
    unsigned columns;           /* of the terminal, for text */
    bool color;                 /* for text */
    bool one_line;              /* JSON without line breaks */
    bool group_by_directory;    /* one row for all the files of a directory */
    const char *const *include; /* NULL-terminated globs on paths; the totals keep every file */
    const char *const *exclude;
    uint64_t stacks; /* a set of enum ais_stacks; by default CPU, I/O and the GPUs' kernels */
    bool by_rank;    /* folded stacks have a frame for the rank */
};

/* By name, such as "json", or by a file name's extension. AIS_NOT_FOUND if there is none. */
AIS_API enum ais_status ais_format_named(const char *name, enum ais_format *format);
AIS_API enum ais_status ais_format_of_path(const char *path, enum ais_format *format);

/* Whether a file passes `include` and `exclude`. False also if the options are invalid. */
AIS_API bool ais_report_includes(const struct ais_report_options *options, const char *path);

/* Writes all of the report to any descriptor, waiting for one that is non-blocking. */
AIS_API enum ais_status ais_report_write(const struct ais_profile *profile, int fd,
                                         const struct ais_report_options *options);

/* Writes what changed, as text, JSON or HTML. */
AIS_API enum ais_status ais_report_diff(const struct ais_profile *before,
                                        const struct ais_profile *after, int fd,
                                        const struct ais_report_options *options);

#ifdef __cplusplus
}
#endif
#endif
