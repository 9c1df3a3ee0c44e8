#include "symbols/naming.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "rprof/code.h"
#include "symbols/demangle.h"

static enum source_lines lines_setting(void)
{
    const char *setting = secure_getenv("AIS_STATS_SOURCE_LINES");

    if (setting && strcasecmp(setting, "all") == 0)
        return LINES_ALL;
    return setting && strcasecmp(setting, "none") == 0 ? LINES_NONE : LINES_AUTO;
}

struct symbolizer *symbolizer_new(bool network)
{
    struct symbolizer *symbolizer = calloc(1, sizeof(*symbolizer));
    const char *folders = secure_getenv("AIS_STATS_DEBUG_DIR");

    if (!symbolizer || asprintf(&symbolizer->binaries.search.folders, "%s%s/usr/lib/debug",
                                folders ? folders : "", folders && folders[0] ? ":" : "") < 0) {
        free(symbolizer);
        return NULL;
    }
    symbolizer->binaries.search.network = network;
    symbolizer->binaries.lines = lines_setting();
    return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    binaries_free(&symbolizer->binaries);
    perf_map_free(&symbolizer->perf_map);
    free(symbolizer);
}

const char *symbolizer_demangle(struct ais_profile *profile, const char *symbol)
{
    char name[LONGEST_NAME];

    demangle(symbol, name);
    return profile_text(profile, name);
}

const char *naming_variable(struct ais_profile *profile, struct binary *binary, uint64_t address)
{
    uint64_t start;
    const char *symbol = binary ? binary_variable(binary, address, &start) : NULL;

    if (!symbol)
        return NULL;
    symbol = symbolizer_demangle(profile, symbol);
    return address == start ? symbol
                            : profile_format(profile, "%s+0x%" PRIx64, symbol, address - start);
}

static ais_id location_in(struct ais_profile *profile, struct ais_function function,
                          struct ais_location location)
{
    location.function = profile_intern(profile, AIS_FUNCTIONS, &function);
    return profile_intern(profile, AIS_LOCATIONS, &location);
}

ais_id naming_push(struct ais_profile *profile, ais_id caller, struct ais_function function,
                   struct ais_location location)
{
    return profile_intern(profile, AIS_FRAMES,
                          &(struct ais_frame){caller, location_in(profile, function, location)});
}

ais_id symbolizer_push_marker(struct ais_profile *profile, ais_id caller, const char *name)
{
    return naming_push(profile, caller, (struct ais_function){name, "", AIS_FRAME_MARKER},
                       (struct ais_location){0});
}

static void report_missing(struct ais_profile *profile, const char *path, int error)
{
    if (error == ESTALE)
        profile_gap(profile, "binary-changed", 1,
                    "%s was rebuilt or replaced after it ran, so its functions have no names; put "
                    "the old file back, or save a profile with -o run.rprof before rebuilding",
                    path);
    else
        profile_gap(profile, "binary-missing", 1,
                    "%s cannot be read (%s), so its functions have no names; report while the "
                    "process runs, or where the file is, or name its debug file's folder in "
                    "AIS_STATS_DEBUG_DIR",
                    path, error == EINVAL ? "not a regular file" : strerror(error));
}

static void report_fault(struct ais_profile *profile, const char *path, enum source_fault fault)
{
    static const char *const explanations[] = {
        [SOURCE_DAMAGED] = "is damaged or incomplete, so source lines are missing; build or "
                           "install it again",
        [SOURCE_COMPRESSED] = "cannot be unpacked, so its code has no source lines; zstd needs "
                              "elfutils 0.189, or run objcopy --decompress-debug-sections on it",
        [SOURCE_TOO_LARGE] = "is over 4 GiB, so its code has no source lines; build with -g1",
        [SOURCE_NO_SHARED_FILE] = "needs a file from dwz that cannot be read, so its code has no "
                                  "source lines; install the file that .gnu_debugaltlink names",
        [SOURCE_SPLIT] = "is split into .dwo files, which are not read, so inlined functions count "
                         "as their callers; build without -gsplit-dwarf",
    };

    profile_gap(profile, "unreadable-debug-info", 1, "the debug information of %s %s", path,
                explanations[fault]);
}

struct binary *naming_find(struct symbolizer *symbolizer, struct ais_profile *profile,
                           const struct access *access, const struct wanted_binary *wanted)
{
    int error;
    struct binary *binary = binaries_find(&symbolizer->binaries, access, wanted, &error);

    /* Another kernel's vDSO is "[vdso]", which is name enough. */
    if (!binary && strcmp(wanted->path, RPROF_VDSO_PATH) != 0)
        report_missing(profile, wanted->path, error);
    if (symbolizer->binaries.search.client_missing)
        profile_gap(profile, "no-debuginfod", 1,
                    "debug files were not downloaded, since libdebuginfod.so.1 is not installed");
    return binary;
}

/* The function of another binary that the frame `caller` called, or NULL. */
static const char *imported_callee(struct symbolizer *symbolizer, const struct ais_profile *profile,
                                   ais_id caller, const struct binary *callee)
{
    const struct binary *binary =
        symbolizer->latest.profile_serial == profile_serial(profile) &&
                symbolizer->latest.frame == caller
            ? binaries_by_serial(&symbolizer->binaries, symbolizer->latest.serial)
            : NULL;

    return binary && binary != callee && binary_is_intact(binary)
               ? imports_callee(&binary->imports, symbolizer->latest.address + 1)
               : NULL;
}

ais_id naming_push_code(struct symbolizer *symbolizer, struct ais_profile *profile, ais_id caller,
                        struct binary *binary, const char *path, enum ais_frame_kind kind,
                        uint64_t address)
{
    struct resolved *resolved = binary ? binary_resolve(binary, address) : NULL;

    if (binary)
        path = binary->path;
    if (!resolved) {
        const char *name = path[0] == '[' ? path : profile_format(profile, "[%s]", basename(path));

        return naming_push(profile, caller, (struct ais_function){name, path, kind},
                           (struct ais_location){0});
    }
    if (resolved->fault)
        report_fault(profile, path, resolved->fault);

    const char *entry =
        resolved->is_stripped ? imported_callee(symbolizer, profile, caller, binary) : NULL;

    if (entry)
        caller = naming_push(profile, caller,
                             (struct ais_function){symbolizer_demangle(profile, entry), path, kind},
                             (struct ais_location){0});
    for (unsigned i = 0; i < resolved->count; i++) {
        struct resolved_frame *frame = &resolved->frames[i];
        struct ais_location line = {.source = frame->source, .line = frame->line, .inlined = i > 0};

        if (frame->profile_serial != profile_serial(profile))
            frame->location =
                location_in(profile, (struct ais_function){frame->name, path, kind}, line);
        frame->profile_serial = profile_serial(profile);
        caller = profile_intern(profile, AIS_FRAMES, &(struct ais_frame){caller, frame->location});
    }
    symbolizer->latest =
        (typeof(symbolizer->latest)){profile_serial(profile), caller, binary->serial, address};
    return caller;
}

ais_id naming_push_jit(struct symbolizer *symbolizer, struct ais_profile *profile, ais_id caller,
                       uint64_t address)
{
    struct ais_function function = {UNNAMED_JIT, JIT_MODULE, AIS_FRAME_NATIVE};
    struct jit_name name;

    if (!perf_map_name(&symbolizer->perf_map, address, &name)) {
        symbolizer->met_unnamed_jit = true;
        return naming_push(profile, caller, function, (struct ais_location){0});
    }
    function.name = name.function;
    if (name.script[0])
        function = (struct ais_function){name.function, name.script, AIS_FRAME_INTERPRETER};
    return naming_push(profile, caller, function,
                       (struct ais_location){.source = name.script, .line = name.line});
}
