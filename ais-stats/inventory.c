/* ais-stats --list and --clean. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <ais-stats/words.h>

#include "clock.h"
#include "complain.h"
#include "modes.h"

#define ROW "%8s  %-7s  %9s  %9s  %-24s  %s\n"

struct tally {
    size_t segments;
    uint64_t bytes;
};

static void print_segment(const struct ais_segment_info *segment, void *context)
{
    struct tally *tally = context;
    char pid[16], path[512], description[512];

    if (!tally->segments++)
        printf(ROW, "PID", "STATE", "SIZE", "AGE", "SEGMENT", "COMMAND");
    tally->bytes += segment->bytes;
    uint64_t age_ns = ais_realtime_ns() - segment->start_ns;
    snprintf(pid, sizeof(pid), "%d", segment->pid);
    ais_printable(path, sizeof(path), segment->path, 0);
    ais_printable(description, sizeof(description),
                  segment->problem ? segment->problem : segment->command, 0);
    printf(ROW, pid, segment->problem ? "damaged" : ais_state_name(segment->state),
           ais_bytes(segment->bytes).text,
           ais_duration(segment->start_ns ? age_ns : AIS_UNKNOWN).text, path, description);
}

int list_segments(void)
{
    struct tally tally = {0};

    if (!succeeded(ais_segments_list(NULL, print_segment, &tally)))
        return EXIT_FAILURE;
    if (!tally.segments)
        puts("No segments.");
    return EXIT_SUCCESS;
}

int clean_segments(void)
{
    struct tally tally = {0};

    if (!succeeded(ais_segments_clean(NULL, print_segment, &tally)))
        return EXIT_FAILURE;
    if (tally.segments)
        printf("Removed %zu segment%s, %s.\n", tally.segments, tally.segments == 1 ? "" : "s",
               ais_bytes(tally.bytes).text);
    else
        puts("Removed 0 segments.");
    return EXIT_SUCCESS;
}
