/* What the formats call a process or a line of code. */
#pragma once

#include <ais-stats/profile.h>

#include <string.h>

#include "rprof/names.h"

/* A short name that all processes of one program share. */
static inline const char *program_of(const struct ais_process *process)
{
    return process && *process->executable ? base_name(process->executable) : "[unknown]";
}

/* Never NULL. */
static inline const struct ais_function *function_at(const struct ais_profile *profile, ais_id id)
{
    static const struct ais_function unknown = {"[unknown]", "", AIS_FRAME_MARKER};
    const struct ais_location *location = ais_profile_row(profile, AIS_LOCATIONS, id);
    const struct ais_function *function =
        location ? ais_profile_row(profile, AIS_FUNCTIONS, location->function) : NULL;

    return function ? function : &unknown;
}
