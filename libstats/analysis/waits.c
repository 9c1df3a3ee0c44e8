/* Adding waits up by cause, object and the line that is to blame. */
#include <ais-stats/waits.h>

#include "analysis/rules.h"

void sum_waits(struct diagnosis *diagnosis)
{
    struct ais_profile *profile = diagnosis->profile;

    for (ais_id id = 1; id <= ais_profile_count(profile, AIS_SAMPLES); id++) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);
        struct ais_wait wait = {
            .cause = sample_cause(profile, sample),
            .object = sample_object(profile, sample),
            .location = diagnosis->survey.sites[sample->stack].location,
            .estimated = sample->estimated,
            .time_ns = sample_weight(sample, 1 << SAMPLE_IO | 1 << SAMPLE_WAIT),
        };

        if (wait.time_ns)
            profile_add(profile, AIS_WAITS, &wait);
    }
}
