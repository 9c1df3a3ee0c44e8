/* Where the elapsed time went: see docs/verdict.md. */
#pragma once

#include "analysis/survey.h"

/* Fills AIS_CRITICAL_PATH, AIS_VERDICT and each sample's critical_ns and followed_ns. */
void critical_path_find(struct ais_profile *profile, const struct survey *survey);

/* The elapsed time that would go if the sample's work or wait took none. */
static inline uint64_t sample_elapsed_ns(const struct ais_sample *sample)
{
    return count_sum(sample->critical_ns, sample->followed_ns);
}

/* False if over half of the elapsed time has no known cause, as in a profile with no log. */
bool critical_path_is_known(const struct ais_profile *profile);
