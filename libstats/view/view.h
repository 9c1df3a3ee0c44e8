/* A profile as the options shape it for every format: filtered, grouped and sorted. */
#pragma once

#include <ais-stats/report.h>

struct listing {
    ais_id *ids;
    ais_id count;
};

struct view {
    /* With group_by_directory a copy, in which each directory's files are one folded row. */
    const struct ais_profile *profile;
    const struct ais_totals *totals;
    struct ais_report_options options; /* complete, whatever size the caller gave; `top` may be 0 */

    /*
     * Each table's rows in the order of a report, all of them: `top` is for a format to apply.
     *   files, mounts, peers by options.sort, the largest first
     *   functions            by their own CPU and I/O time, then their total; or by name
     *   runs, ranks          launchers first; by rank, then by start
     *   processes            each launched process, then its descendants, depth first
     *   calls in flight      the longest first
     *   timelines            by the rest of the key, then by time
     *   spans                by start
     *   the rest             by time_ns if they have one, the largest first; else by id
     * Files that were excluded, and the rows about them other than samples, are left out. So are
     * functions with no time, and the log.
     */
    struct listing tables[AIS_TABLE_LIMIT];

    ais_id launchers; /* runs that started ranks */
    ais_id ranks;     /* peers that are ranks */

    uint32_t *depths;  /* by process: its number of ancestors in the profile */
    uint32_t *members; /* by file: the rows that were grouped into it; NULL without grouping */
    bool *excluded;    /* by file; NULL if there is no filter */
    struct ais_profile *copy;
};

/* `options` may be NULL. */
enum ais_status view_open(struct view *view, const struct ais_profile *profile,
                          const struct ais_report_options *options);
void view_close(struct view *view);

static inline ais_id view_count(const struct view *view, unsigned table)
{
    return view->tables[table].count;
}

/* `place` runs from 0 to below view_count(). */
static inline const void *view_row(const struct view *view, unsigned table, ais_id place)
{
    return ais_profile_row(view->profile, table, view->tables[table].ids[place]);
}

/* Of the first process. */
static inline const char *view_command(const struct view *view)
{
    return view_count(view, AIS_PROCESSES)
               ? ((const struct ais_process *)view_row(view, AIS_PROCESSES, 0))->command
               : "(no process)";
}

/* What can be compared: the runs other than launchers, and the ranks that those started. */
static inline ais_id view_peers(const struct view *view)
{
    return view_count(view, AIS_RUNS) - view->launchers + view_count(view, AIS_RANKS);
}

/* `place` runs from 0 to below view_peers(). */
static inline const struct ais_run *view_peer(const struct view *view, ais_id place)
{
    ais_id runs = view_count(view, AIS_RUNS) - view->launchers;

    return place < runs ? view_row(view, AIS_RUNS, view->launchers + place)
                        : view_row(view, AIS_RANKS, place - runs);
}

static inline bool view_is_merged(const struct view *view)
{
    return view_count(view, AIS_RUNS) > 1;
}

/* The rank to label a process with, where there are several; else -1. It may be NULL. */
static inline int32_t view_rank_of(const struct view *view, const struct ais_process *process)
{
    return process && view->ranks > 1 ? process->rank : -1;
}

/* Sorted rows lie all over memory: this has one that is soon to come fetched meanwhile. */
void view_prefetch(const struct view *view, unsigned table, ais_id place);

/* The count for a format that cuts its tables to `top`, or else to `usual`, rows. */
static inline ais_id view_top(const struct view *view, unsigned table, unsigned usual)
{
    unsigned top = view->options.top ? view->options.top : usual;

    return view_count(view, table) < top ? view_count(view, table) : top;
}
