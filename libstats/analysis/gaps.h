/* Which gaps are worth a reader's attention. */
#pragma once

#include <ais-stats/profile.h>

/* False only if the gap's share of the whole job is known, and too small to change an answer. */
bool gap_matters(const struct ais_profile *profile, const struct ais_gap *gap);
