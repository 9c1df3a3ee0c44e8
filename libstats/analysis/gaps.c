/* A process raises its gaps by its own figures, but it may be a tiny part of the job. */
#include "analysis/gaps.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/survey.h"
#include "rprof/names.h"
#include "symbols/naming.h"
#include "symbols/symbolizer.h"

enum {
    LEAST_PARTS = 50, /* of the job's time or bytes */
};

/* The time of the stacks that have such a frame; AIS_UNKNOWN if memory ran out. */
static uint64_t time_under(const struct ais_profile *profile, const char *name)
{
    ais_id frames = ais_profile_count(profile, AIS_FRAMES);
    bool *is_under = calloc((size_t)frames + 1, sizeof(*is_under));
    uint64_t time_ns = 0;

    if (!is_under)
        return AIS_UNKNOWN;
    for (ais_id id = 1; id <= frames; id++) {
        const struct ais_frame *frame = ais_profile_row(profile, AIS_FRAMES, id);
        const struct ais_function *function = frame_function(profile, id);

        is_under[id] = is_under[frame->caller] || (function && strcmp(function->name, name) == 0);
    }
    for (ais_id id = ais_profile_count(profile, AIS_SAMPLES); id; id--) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);

        if (is_under[sample->stack] && !(sample->side_thread && sample_is_passive(profile, sample)))
            count_add(&time_ns, sample_weight(sample, SAMPLES_OF_TIME));
    }
    free(is_under);
    return time_ns;
}

/* The gap's message begins with the file's path. Its mappings' length bounds what was not counted.
 */
static bool mapped_file_matters(const struct ais_profile *profile, const char *message)
{
    const struct ais_totals *totals = ais_profile_totals(profile);
    uint64_t bytes = 0, fault_ns = 0;

    for (ais_id id = ais_profile_count(profile, AIS_MAPPINGS); id; id--) {
        const struct ais_mapping *mapping = ais_profile_row(profile, AIS_MAPPINGS, id);
        const struct ais_file *file = ais_profile_row(profile, AIS_FILES, mapping->file);

        if (!file || !starts_with(message, file->path))
            continue;
        if (mapping->fault_ns == AIS_UNKNOWN)
            return true;
        count_add(&bytes, mapping->bytes);
        count_add(&fault_ns, mapping->fault_ns);
    }
    return !bytes || fault_ns >= count_or_zero(totals->elapsed_ns) / LEAST_PARTS ||
           bytes >= count_or_zero(count_sum(totals->read.bytes, totals->write.bytes)) / LEAST_PARTS;
}

bool gap_matters(const struct ais_profile *profile, const struct ais_gap *gap)
{
    static const struct {
        const char *id;
        const char *frame; /* under which its time lies */
    } measurable[] = {
        {"incomplete-stacks", "[incomplete]"},
        {"unnamed-jit", UNNAMED_JIT},
        {"unsampled-cpu", MARKER_UNSAMPLED},
    };
    const struct ais_totals *totals = ais_profile_totals(profile);
    uint64_t cpu_ns = count_or_zero(totals->cpu_ns), elapsed_ns = count_or_zero(totals->elapsed_ns);

    /* On many CPUs, a small share of their time may still be a large one of the elapsed time. */
    uint64_t whole_ns = cpu_ns < elapsed_ns ? cpu_ns : elapsed_ns;

    for (size_t i = 0; totals->samples && i < sizeof(measurable) / sizeof(*measurable); i++) {
        if (strcmp(gap->id, measurable[i].id) == 0)
            return time_under(profile, measurable[i].frame) >= whole_ns / LEAST_PARTS;
    }
    return strcmp(gap->id, "mapped-file") != 0 || mapped_file_matters(profile, gap->message);
}
