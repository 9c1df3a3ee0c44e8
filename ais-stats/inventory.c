/* ais-stats --list and --clean. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "complain.h"
#include "display.h"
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
    struct timespec now;

    if (!tally->segments++)
        printf(ROW, "PID", "STATE", "SIZE", "AGE", "SEGMENT", "COMMAND");
    tally->bytes += segment->bytes;
    clock_gettime(CLOCK_REALTIME, &now);
    double age = (double)now.tv_sec * 1e9 + (double)now.tv_nsec - (double)segment->start_ns;
    snprintf(pid, sizeof(pid), "%d", segment->pid);
    printf(ROW, pid, segment->problem ? "damaged" : ais_state_name(segment->state),
           show_bytes((double)segment->bytes).text, show_time(segment->start_ns ? age : -1).text,
           show_text(segment->path, path, sizeof(path)),
           show_text(segment->problem ? segment->problem : segment->command, description,
                     sizeof(description)));
}

int list_segments(void)
{
    struct tally tally = {0};

    setlocale(LC_CTYPE, "");
    if (!succeeded(ais_segments_list(NULL, print_segment, &tally)))
        return EXIT_FAILURE;
    if (!tally.segments)
        puts("No segments.");
    return EXIT_SUCCESS;
}

int clean_segments(void)
{
    struct tally tally = {0};

    setlocale(LC_CTYPE, "");
    if (!succeeded(ais_segments_clean(NULL, print_segment, &tally)))
        return EXIT_FAILURE;
    printf("Removed %zu segment%s, %s.\n", tally.segments, tally.segments == 1 ? "" : "s",
           show_bytes((double)tally.bytes).text);
    return EXIT_SUCCESS;
}
