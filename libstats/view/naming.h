/* What the formats call a process or a line of code. */
#pragma once

#include "profile/builder.h"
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
    const struct ais_function *function = location_function(profile, id);

    return function ? function : &unknown;
}
