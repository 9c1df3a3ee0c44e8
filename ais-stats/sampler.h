/* --interval, --method and --gpu-sampling on processes that are already running. */
#pragma once

#include "options.h"

struct sampler;

/* Complains of a value that the agent would not understand. */
bool sampler_check(const struct options *options);

/*
 * Becomes a user of the sampling service in each of the target's processes, and complains if any
 * refuses. `sampler` becomes NULL if the options ask for nothing.
 */
bool sampler_open(const struct options *options, struct ais_target *target,
                  struct sampler **sampler);

/* Takes in the processes that have started since, and lets go of those that have ended. */
void sampler_follow(struct sampler *sampler, struct ais_target *target);

/* NULL is fine. */
void sampler_close(struct sampler *sampler);
