#include "live/ticker.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include <ais-stats/words.h>

#include "clock.h"
#include "live/panes.h"

/* The file that took most time, or "". */
static const char *busiest_file(const struct options *options, const struct ais_profile *change)
{
    const char *path = "";
    uint64_t most = 0;

    for (ais_id id = 1; id <= ais_profile_count(change, AIS_FILES); id++) {
        const struct ais_file *file = ais_profile_row(change, AIS_FILES, id);
        uint64_t time_ns = file->read.time_ns + file->write.time_ns;

        if (is_storage(file) && time_ns > most && path_is_wanted(options, file->path)) {
            most = time_ns;
            path = file->path;
        }
    }
    return path;
}

static bool print_line(const struct options *options, const struct interval *interval)
{
    const struct ais_totals *totals = ais_profile_totals(interval->change);
    double seconds = interval->seconds;
    double io_seconds = is_outside_only(interval->whole) ? -1 : seconds;
    char clock[16], path[512], gaps[256];
    time_t now = (time_t)(ais_realtime_ns() / SECOND_NS);

    strftime(clock, sizeof(clock), "%T", localtime_r(&now, &(struct tm){0}));
    list_gaps(interval->whole, gaps, sizeof(gaps));
    ais_printable(path, sizeof(path), busiest_file(options, interval->change), 0);
    return dprintf(STDOUT_FILENO,
                   "%s  procs %-3u cpu %3.0f%%  wait %3.0f%%  read %8s/s %9s op/s  "
                   "write %8s/s %9s op/s%s%s%s%s\n",
                   clock, count_running(interval->whole), percent_of(totals->cpu_ns, seconds),
                   percent_of(totals->storage_wait_ns, seconds),
                   ais_bytes(per_second(totals->read.bytes, io_seconds)).text,
                   ais_count(per_second(totals->read.ops, io_seconds)).text,
                   ais_bytes(per_second(totals->write.bytes, io_seconds)).text,
                   ais_count(per_second(totals->write.ops, io_seconds)).text,
                   *gaps ? "  gaps " : "", gaps, *path ? "  " : "", path) >= 0;
}

bool ticker_print(const struct options *options, const struct interval *interval)
{
    struct ais_report_options how = options_for_report(options, STDOUT_FILENO, NULL);

    how.one_line = true;
    return how.format == AIS_FORMAT_JSON
               ? ais_report_write(interval->change, STDOUT_FILENO, &how) == AIS_OK
               : print_line(options, interval);
}
