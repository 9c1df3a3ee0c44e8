/* Nobody can fix read() or PyObject_Call(): blame goes to the nearest line of the user's own. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/paths.h"
#include "analysis/survey.h"
#include "base/array.h"
#include "profile/builder.h"
#include "profile/library_waits.h"
#include "symbols/symbolizer.h"

enum rank {
    MARKER,
    NAMELESS_RUNTIME,
    RUNTIME, /* libc, the interpreter and the like */
    NAMELESS,
    NATIVE_LIBRARY,
    PROGRAM, /* a function of the executable that has no line */
    SCRIPT_LIBRARY,
    OWN_CODE,
};

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !starts_with(text, *prefixes))
        prefixes++;
    return *prefixes;
}

static bool contains_any(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts;
}

static bool has_suffix(const char *text, const char *suffix)
{
    size_t length = strlen(text);

    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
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

/*
 * Go links its library into the program. A standard package's path has no dot, and is that of its
 * folder under GOROOT/src; the runtime also defines functions in the name of other packages.
 */
static bool is_standard_go(const char *name, const char *source)
{
    static const char folder[] = "/src/";
    size_t package = strcspn(name, "."), directory = (size_t)(base_name(source) - source);

    if (!has_suffix(source, ".go") && !has_suffix(source, ".s"))
        return false;
    if (starts_with(name, "runtime.") || starts_with(name, "syscall.") ||
        starts_with(source, "runtime/") || strstr(source, "/src/runtime/") ||
        (has_suffix(source, ".s") && strstr(source, "internal/")))
        return true;
    return !starts_with(name, "main.") && directory > package + strlen(folder) &&
           starts_with(source + directory - 1 - package - strlen(folder), folder) &&
           strncmp(source + directory - 1 - package, name, package) == 0;
}

/* What comes with the system or the compiler, even where it is compiled into the program. */
static bool is_runtime(const struct ais_location *location, const struct ais_function *function)
{
    static const char *const modules[] = {
        "libc.so",   "libc-",      "libpthread", "ld-",      "libstdc++", "libc++",
        "libgcc_s",  "libm.so",    "librt",      "libaio",   "liburing",  "python",
        "libpython", "linux-vdso", "[vdso",      "libnode.", "libjvm.",   NULL};
    static const char *const sources[] = {
        "/usr/include/",    "/lib/gcc/",         "/include/c++/",      "/rustc/", "/rust/deps/",
        "library/std/src/", "library/core/src/", "library/alloc/src/", NULL};
    static const char *const namespaces[] = {
        "std::",    "core::",   "alloc::",      "<std::", "<core::",
        "<alloc::", "runtime.", "operator new", NULL};

    return starts_with_any(base_name(function->module), modules) ||
           strcmp(base_name(function->module), "node") == 0 ||
           contains_any(location->source, sources) || strcmp(function->name, "_start") == 0 ||
           (!location->line && starts_with_any(function->name, namespaces)) ||
           is_standard_go(function->name, location->source);
}

/* Python names code that has no file in angle brackets. Libraries generate most of it. */
static bool is_generated(const char *module)
{
    static const char *const typed[] = {"<string>",       "<stdin>",         "<console>", "<input>",
                                        "<python-input-", "<ipython-input-", NULL};

    return *module == '<' && !starts_with_any(module, typed);
}

static bool is_script_library(const char *module)
{
    return is_python_library(module) || is_generated(module) || starts_with(module, "node:") ||
           strstr(module, "/node_modules/");
}

/* Java's perf map has a method as "TYPE CLASS.NAME(TYPES)". */
static bool is_own_java_method(const struct ais_function *function)
{
    static const char *const packages[] = {"java.", "javax.", "jdk.", "sun.", "com.sun.", NULL};
    const char *space = strchr(function->name, ' ');

    return strcmp(function->module, JIT_MODULE) == 0 && space && has_suffix(space, ")") &&
           strchr(space, '.') && !starts_with_any(space + 1, packages);
}

static enum rank rank_of(const struct ais_location *location, const struct ais_function *function)
{
    static const char *const system_folders[] = {"/usr/lib", "/lib/", "/lib64/", NULL};
    static const char *const downloaded_sources[] = {"cargo/registry/", "/pkg/mod/", NULL};

    if (function->kind == AIS_FRAME_MARKER)
        return MARKER;
    if (function->kind == AIS_FRAME_INTERPRETER)
        return is_script_library(function->module) ? SCRIPT_LIBRARY : OWN_CODE;
    if (is_own_java_method(function))
        return PROGRAM;
    if (is_runtime(location, function))
        return function_is_nameless(function) ? NAMELESS_RUNTIME : RUNTIME;
    if (function_is_nameless(function) && !location->line)
        return NAMELESS;
    if (is_python_library(function->module) || starts_with_any(function->module, system_folders) ||
        contains_any(location->source, downloaded_sources))
        return NATIVE_LIBRARY;
    if (location->line)
        return OWN_CODE;
    return *function->module == '/' && !strstr(base_name(function->module), ".so") ? PROGRAM
                                                                                   : NATIVE_LIBRARY;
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

const char *library_function_name(const struct ais_profile *profile, ais_id id)
{
    const struct ais_function *function = ais_profile_row(profile, AIS_FUNCTIONS, id);
    const struct ais_location *line =
        ais_profile_row(profile, AIS_LOCATIONS, function ? function->hottest : 0);

    return function && line && rank_of(line, function) > NAMELESS ? function->name : "";
}

/* A generator expression, a comprehension, a lambda or a closure. */
static bool is_anonymous(const struct ais_function *function)
{
    static const char *const marks[] = {"<genexpr>", "comp>",      "<lambda", "{lambda",
                                        "{closure",  "operator()", NULL};
    const char *go_closure = strstr(function->name, ".func");

    return contains_any(function->name, marks) ||
           (go_closure && isdigit((unsigned char)go_closure[strlen(".func")]));
}

struct own_line {
    const struct ais_location *location;
    ais_id id;
    bool is_anonymous;
};

static int by_source_line(const struct own_line *a, const struct own_line *b)
{
    return compare_numbers(a->location->line, b->location->line)
               ?: strcmp(a->location->source, b->location->source);
}

static int named_first(const void *left, const void *right)
{
    const struct own_line *a = left, *b = right;

    return by_source_line(a, b) ?: a->is_anonymous - b->is_anonymous ?: compare_numbers(a->id, b->id);
}

/* Gives the anonymous functions on a line the site of the function that they stand in. */
static bool join_lines(const struct ais_profile *profile, struct site *alone)
{
    ais_id locations = ais_profile_count(profile, AIS_LOCATIONS);
    struct own_line *lines = calloc((size_t)locations + 1, sizeof(*lines));
    size_t count = 0;

    if (!lines)
        return false;
    for (ais_id id = 1; id <= locations; id++) {
        const struct ais_location *location = ais_profile_row(profile, AIS_LOCATIONS, id);

        if (alone[id].is_own && location->line)
            lines[count++] =
                (struct own_line){location, id, is_anonymous(location_function(profile, id))};
    }
    qsort(lines, count, sizeof(*lines), named_first);
    for (size_t i = 1, first = 0; i < count; i++) {
        if (by_source_line(&lines[first], &lines[i]))
            first = i;
        else if (lines[i].is_anonymous ||
                 lines[i].location->function == lines[first].location->function)
            alone[lines[i].id].location = lines[first].id;
    }
    free(lines);
    return true;
}

/*
 * What lies between a line and the function that it calls: an interpreter, a decorator's wrapper or
 * a linker's stub.
 */
static bool is_glue(const struct ais_function *site, const struct ais_function *function,
                    enum rank rank)
{
    if (site->kind == AIS_FRAME_INTERPRETER)
        return rank <= RUNTIME || starts_with(base_name(function->module), "libffi") ||
               strstr(function->name, ".<locals>.");
    return rank == MARKER || (function_is_nameless(function) && function->module == site->module);
}

/* MPI and CUDA's runtime may have lines, or be linked in, and are still not the user's code. */
static const char *waiting_library(const struct ais_profile *profile, struct site caller,
                                   const struct ais_function *function)
{
    const struct ais_function *site = location_function(profile, caller.location);

    if (!function || !site)
        return NULL;
    if (!caller.waiting_library)
        return library_call_waits(function) ? function->module : NULL;

    bool calls_back = function->module == site->module && site->module != caller.waiting_library;

    return calls_back ? NULL : caller.waiting_library;
}

static struct site site_under(const struct ais_profile *profile, struct site caller,
                              struct site own)
{
    const struct ais_location *line = ais_profile_row(profile, AIS_LOCATIONS, own.location);
    const struct ais_function *function = location_function(profile, own.location);
    const char *library = waiting_library(profile, caller, function);

    if (library && own.rank > NATIVE_LIBRARY)
        own.rank = NATIVE_LIBRARY;
    /* "<string>" is the text of `python -c`, but under a file it is generated, as a dataclass's. */
    if (own.is_own && caller.is_own && strcmp(function->module, "<string>") == 0 &&
        location_function(profile, caller.location)->kind == AIS_FRAME_INTERPRETER &&
        location_function(profile, caller.location)->module != function->module)
        own.rank = SCRIPT_LIBRARY;

    struct site site = own.rank >= caller.rank ? own : caller;

    site.waiting_library = library;
    /* What a module of the user's does at its top level is the user's work. */
    site.importing = own.importing ||
                     (caller.importing && !(own.is_own && function->kind == AIS_FRAME_INTERPRETER));
    if (own.rank < caller.rank && !site.callee && !site.importing && function &&
        !is_glue(location_function(profile, site.location), function, own.rank))
        site.callee = line->function;
    return site;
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

    bool done = alone && survey->sites && join_lines(profile, alone);

    for (ais_id id = 1; done && id <= frames; id++) {
        const struct ais_frame *frame = ais_profile_row(profile, AIS_FRAMES, id);

        survey->sites[id] =
            site_under(profile, survey->sites[frame->caller], alone[frame->location]);
    }
    free(alone);
    return done;
}

void location_add_words(struct buffer *text, const struct ais_profile *profile, ais_id id)
{
    const struct ais_location *location = ais_profile_row(profile, AIS_LOCATIONS, id);
    const struct ais_function *function = location_function(profile, id);

    buffer_format(text, "%s", function ? function->name : "[no stack]");
    if (!function)
        return;
    if (location->line && *location->source)
        buffer_format(text, " (%s:%u)", base_name(location->source), location->line);
    else if (*function->module && !strstr(function->name, base_name(function->module)))
        buffer_format(text, " (%s)", base_name(function->module));
}
