/* Adding waits up by cause, object and the line that is to blame. */
#include <ais-stats/waits.h>

#include "analysis/children.h"
#include "analysis/rules.h"

/* Pids and inodes would give each child and each pipe a row, and tell a reader nothing. */
static const char *object_of(const struct children *children, const struct ais_sample *sample)
{
    const struct ais_file *file = ais_profile_row(children->profile, AIS_FILES, sample->file);

    if (sample->cause == AIS_TIME_CHILD)
        return children_command(children, sample->process, sample->object, "a child");
    if (file && file->kind == AIS_KIND_PIPE)
        return file->path;
    return sample_object(children->profile, sample);
}

void sum_waits(struct diagnosis *diagnosis)
{
    struct ais_profile *profile = diagnosis->profile;
    struct children children = children_open(profile);

    for (ais_id id = 1; id <= ais_profile_count(profile, AIS_SAMPLES); id++) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);
        struct ais_wait wait = {
            .cause = sample_cause(profile, sample),
            .object = object_of(&children, sample),
            .location = diagnosis->survey.sites[sample->stack].location,
            .estimated = sample->estimated,
            .time_ns = sample_weight(sample, 1 << SAMPLE_IO | 1 << SAMPLE_WAIT),
        };

        wait.blamed_ns = sample_is_idle(&diagnosis->survey, sample) ? 0 : wait.time_ns;
        if (wait.time_ns)
            profile_add(profile, AIS_WAITS, &wait);
    }
    children_name_blocked(&children);
    children_close(&children);
}
