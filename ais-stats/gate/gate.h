/* --fail-on: whether a profile, or a change between two, meets any of the user's rules. */
#pragma once

#include "../options.h"

enum {
    EXIT_RULE_MET = 2
};

/* Complains of the first rule that makes no sense. */
bool gate_check(const struct options *options);

/*
 * Prints a line for each rule that is met, or cannot be judged. Returns EXIT_RULE_MET if any is
 * met; else EXIT_FAILURE if any cannot be judged; else 0. `before` is NULL outside a diff.
 */
int gate_judge(const struct options *options, const struct ais_profile *profile,
               const struct ais_profile *before);
