#include "derive/stretch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <ais-stats/counters.h>
#include <ais-stats/words.h>

#include "base/array.h"
#include "base/buffer.h"
#include "base/counts.h"
#include "base/failure.h"
#include "profile/builder.h"

enum {
    PHASES_NAMED = 8,
};

struct ranges ranges_meeting(struct ranges ranges, uint64_t start_ns, uint64_t end_ns)
{
    bool is_instant = end_ns <= start_ns;
    const struct range *low = ranges.first, *high = ranges.end;

    while (low < high) {
        const struct range *middle = low + (high - low) / 2;

        if (is_instant ? middle->to_ns < end_ns : middle->to_ns <= start_ns)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < ranges.end && high->from_ns < end_ns)
        high++;
    return (struct ranges){low, high};
}

uint64_t ranges_portion(struct ranges ranges, uint64_t amount, uint64_t start_ns, uint64_t end_ns)
{
    uint64_t portion = 0, length_ns = end_ns - start_ns;

    ranges = ranges_meeting(ranges, start_ns, end_ns);
    if (end_ns <= start_ns)
        return ranges.first < ranges.end ? count_or_zero(amount) : 0;
    /* As differences, so that the portions of neighbouring stretches add up exactly. */
    for (const struct range *range = ranges.first; range < ranges.end; range++) {
        uint64_t from_ns = range->from_ns > start_ns ? range->from_ns : start_ns;
        uint64_t to_ns = range->to_ns < end_ns ? range->to_ns : end_ns;

        portion += count_scaled(amount, to_ns - start_ns, length_ns) -
                   count_scaled(amount, from_ns - start_ns, length_ns);
    }
    return portion;
}

bool ranges_clip(struct ranges ranges, uint64_t *start_ns, uint64_t *end_ns)
{
    ranges = ranges_meeting(ranges, *start_ns, *end_ns);
    if (ranges.first == ranges.end)
        return false;
    if (*start_ns < ranges.first->from_ns)
        *start_ns = ranges.first->from_ns;
    if (*end_ns > ranges.end[-1].to_ns)
        *end_ns = ranges.end[-1].to_ns;
    return true;
}

/* An end that lies outside the run is left open, for the samples of its very first and last moment.
 */
static enum ais_status find_bounds(const struct ais_totals *totals,
                                   const struct ais_cut_options *options, struct range *bounds)
{
    uint64_t start_ns = totals->start_ns - totals->origin_ns;
    uint64_t end_ns = start_ns + totals_span_ns(totals);
    uint64_t to_ns = options->to_ns ? options->to_ns : UINT64_MAX;

    if (to_ns <= options->from_ns)
        return fail(AIS_INVALID_ARGUMENT, "the stretch from %s to %s %s",
                    ais_duration(options->from_ns).text, ais_duration(to_ns).text,
                    to_ns == options->from_ns ? "is empty" : "ends before it starts");
    if (options->from_ns >= end_ns)
        return fail(AIS_NOT_FOUND, "the stretch starts at %s, but the profile ends at %s",
                    ais_duration(options->from_ns).text, ais_duration(end_ns).text);
    if (to_ns <= start_ns)
        return fail(AIS_NOT_FOUND, "the stretch ends at %s, but the profile starts at %s",
                    ais_duration(to_ns).text, ais_duration(start_ns).text);
    bounds->from_ns = options->from_ns > start_ns ? totals->origin_ns + options->from_ns : 0;
    bounds->to_ns = to_ns < end_ns ? totals->origin_ns + to_ns : UINT64_MAX;
    return AIS_OK;
}

static enum ais_status refuse_phase(const struct ais_profile *profile, const char *name)
{
    ais_id count = ais_profile_count(profile, AIS_PHASES);
    struct buffer names = {0};
    char printable[128];

    for (ais_id id = 1; id <= count && id <= PHASES_NAMED; id++) {
        const struct ais_phase *phase = ais_profile_row(profile, AIS_PHASES, id);

        ais_printable(printable, sizeof(printable), phase->name, 40);
        buffer_format(&names, "%s'%s'", id > 1 ? ", " : "it has ", printable);
    }
    buffer_add_text(&names, count > PHASES_NAMED ? " and more"
                            : count              ? ""
                                    : "the program marked none with ais_phase_begin()");
    ais_printable(printable, sizeof(printable), name, 0);

    enum ais_status status =
        fail(AIS_NOT_FOUND, "the profile has no phase '%s'; %s", printable, buffer_text(&names));

    buffer_free(&names);
    return status;
}

static int by_process_and_start(const void *left, const void *right)
{
    const struct range *a = left, *b = right;

    return compare_numbers(a->process, b->process) ?: compare_numbers(a->from_ns, b->from_ns);
}

/* Each pass goes in twice: for its process, and for the union. */
static size_t list_passes(struct stretch *stretch, const struct ais_profile *profile,
                          const char *name, struct range bounds)
{
    size_t count = 0;

    for (ais_id id = ais_profile_count(profile, AIS_PHASE_SPANS); id; id--) {
        const struct ais_phase_span *span = ais_profile_row(profile, AIS_PHASE_SPANS, id);
        struct range pass = {span->process, span->start_ns, count_or_zero(span->end_ns)};

        if (strcmp(span->name, name) != 0)
            continue;
        stretch->unlisted_passes -= stretch->unlisted_passes != 0;
        /* Even if none of its own is within the bounds, a process does not take the others'. */
        stretch->by_process[span->process] = (struct ranges){stretch->ranges, stretch->ranges};
        if (pass.to_ns > pass.from_ns &&
            ranges_clip((struct ranges){&bounds, &bounds + 1}, &pass.from_ns, &pass.to_ns)) {
            stretch->ranges[count++] = pass;
            stretch->ranges[count++] = (struct range){0, pass.from_ns, pass.to_ns};
        }
    }
    return count;
}

static void join_ranges(struct stretch *stretch, size_t count, ais_id processes)
{
    struct range *last = NULL;

    qsort(stretch->ranges, count, sizeof(*stretch->ranges), by_process_and_start);
    for (const struct range *next = stretch->ranges; next < stretch->ranges + count; next++) {
        bool is_same_process = last && last->process == next->process;

        if (is_same_process && next->from_ns <= last->to_ns) {
            last->to_ns = next->to_ns > last->to_ns ? next->to_ns : last->to_ns;
            continue;
        }
        last = last ? last + 1 : stretch->ranges;
        *last = *next;
        if (!is_same_process)
            stretch->by_process[last->process].first = last;
        stretch->by_process[last->process].end = last + 1;
    }
    for (ais_id id = 1; id <= processes; id++) {
        if (!stretch->by_process[id].first)
            stretch->by_process[id] = stretch->by_process[0];
    }
}

enum ais_status stretch_open(struct stretch *stretch, const struct ais_profile *profile,
                             const struct ais_cut_options *options)
{
    ais_id processes = ais_profile_count(profile, AIS_PROCESSES);
    size_t count = 1, most = 2 * (size_t)ais_profile_count(profile, AIS_PHASE_SPANS) + 1;

    *stretch = (struct stretch){calloc(most, sizeof(*stretch->ranges)),
                                calloc((size_t)processes + 1, sizeof(*stretch->by_process))};
    if (!stretch->ranges || !stretch->by_process)
        return fail_errno(ENOMEM, "cannot cut the profile");

    enum ais_status status = find_bounds(ais_profile_totals(profile), options, stretch->ranges);

    if (status != AIS_OK)
        return status;
    if (options->phase) {
        const struct ais_phase *phase =
            ais_profile_row(profile, AIS_PHASES,
                            profile_find(profile, AIS_PHASES, &(struct ais_phase){options->phase}));

        if (!phase)
            return refuse_phase(profile, options->phase);
        stretch->unlisted_passes = count_or_zero(phase->count);
        count = list_passes(stretch, profile, options->phase, stretch->ranges[0]);
    }
    if (!count)
        return fail(AIS_NOT_FOUND, "no recorded pass through that phase lies in the stretch");
    join_ranges(stretch, count, processes);
    return AIS_OK;
}

void stretch_close(struct stretch *stretch)
{
    free(stretch->ranges);
    free(stretch->by_process);
}
