/* The step of sealing that turns samples into the times of functions and lines. */
#pragma once

#include <ais-stats/profile.h>

void attribute_samples(struct ais_profile *profile);
