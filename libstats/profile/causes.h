/* The derived part of AIS_THREAD_CAUSES, and its sums. */
#pragma once

#include <ais-stats/profile.h>

/* Makes each thread's rows add up to its lifetime, and fills every `cause_ns`. */
void causes_seal(struct ais_profile *profile);

bool cause_is_derived(const void *row);
