/* Nobody can fix read() or PyObject_Call(): blame goes to the nearest line of the user's own. */
#include <stdlib.h>
#include <string.h>

#include "analysis/paths.h"
#include "analysis/survey.h"
#include "profile/builder.h"

enum rank {
    MARKER,
    NAMELESS_RUNTIME,
    RUNTIME, /* libc, the interpreter and the like */
    NAMELESS,
    NATIVE_LIBRARY,
    SCRIPT_LIBRARY,
    OWN_CODE,
};

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !starts_with(text, *prefixes))
        prefixes++;
    return *prefixes;
}

const struct ais_function *frame_function(const struct ais_profile *profile, ais_id stack)
{
    const struct ais_frame *frame = ais_profile_row(profile, AIS_FRAMES, stack);

    return frame ? location_function(profile, frame->location) : NULL;
}

bool function_is_nameless(const struct ais_function *function)
{
    return function->name[0] == '[' || strstr(function->name, "+0x");
}

static enum rank rank_of(const struct ais_location *location, const struct ais_function *function)
{
    static const char *const runtimes[] = {"libc.so",   "libc-",      "libpthread", "ld-",
                                           "libstdc++", "libc++",     "libgcc_s",   "libm.so",
                                           "librt",     "libaio",     "liburing",   "python",
                                           "libpython", "linux-vdso", "[vdso",      NULL};
    static const char *const foreign_sources[] = {"/usr/include/", "/usr/lib/gcc/", "/rustc/",
                                                  NULL};
    static const char *const system_folders[] = {"/usr/lib", "/lib/", "/lib64/", NULL};

    if (function->kind == AIS_FRAME_MARKER)
        return MARKER;
    if (function->kind == AIS_FRAME_INTERPRETER)
        return is_python_library(function->module) || starts_with(function->module, "<frozen")
                   ? SCRIPT_LIBRARY
                   : OWN_CODE;
    if (starts_with_any(base_name(function->module), runtimes) ||
        starts_with_any(location->source, foreign_sources) || strcmp(function->name, "_start") == 0)
        return function_is_nameless(function) ? NAMELESS_RUNTIME : RUNTIME;
    if (location->line && !is_python_library(function->module) &&
        !starts_with_any(function->module, system_folders))
        return OWN_CODE;
    return function_is_nameless(function) ? NAMELESS : NATIVE_LIBRARY;
}

static struct site site_of(const struct ais_profile *profile, ais_id id)
{
    const struct ais_location *location = ais_profile_row(profile, AIS_LOCATIONS, id);
    const struct ais_function *function =
        ais_profile_row(profile, AIS_FUNCTIONS, location->function);

    if (!function)
        return (struct site){0};

    enum rank rank = rank_of(location, function);

    return (struct site){id, rank, starts_with(function->module, "<frozen importlib._bootstrap"),
                         rank == OWN_CODE};
}

unsigned location_rank(const struct ais_profile *profile, ais_id location)
{
    return location ? site_of(profile, location).rank : MARKER;
}

bool survey_sites(struct survey *survey)
{
    const struct ais_profile *profile = survey->profile;
    ais_id frames = ais_profile_count(profile, AIS_FRAMES);
    ais_id locations = ais_profile_count(profile, AIS_LOCATIONS);
    struct site *alone = calloc(locations + 1, sizeof(*alone));

    survey->sites = calloc(frames + 1, sizeof(*survey->sites));
    for (ais_id id = 1; alone && id <= locations; id++)
        alone[id] = site_of(profile, id);
    for (ais_id id = 1; alone && survey->sites && id <= frames; id++) {
        const struct ais_frame *frame = ais_profile_row(profile, AIS_FRAMES, id);
        struct site own = alone[frame->location], caller = survey->sites[frame->caller];

        survey->sites[id] = own.rank >= caller.rank ? own : caller;
        survey->sites[id].importing = own.importing || caller.importing;
    }

    bool done = alone && survey->sites;

    free(alone);
    return done;
}
