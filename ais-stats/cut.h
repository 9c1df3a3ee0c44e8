/* --from, --to and --phase. */
#pragma once

#include "options.h"

/*
 * Replaces the profile, which may be NULL, with the part that the options ask for. If there is no
 * such part it is left whole, and ais_error_message() says why.
 */
enum ais_status cut_as_asked(const struct options *options, struct ais_profile **profile);
