/* Telling the ranks among a target's processes from their launchers and their helpers. */
#pragma once

#include "profile/builder.h"

/*
 * Each process comes with the rank in its own environment, and leaves with the rank that it works
 * for. Each rank below `root` gets a row of AIS_RANKS, like the run that it would have in a merge.
 */
void ranks_assign(struct ais_profile *profile, ais_id root);
