/* Naming the frames of a segment. */
#include <stdlib.h>

#include "decode/parts.h"
#include "rprof/code.h"
#include "rprof/names.h"
#include "symbols/naming.h"

static struct access owners_access(const struct decoder *decoder)
{
    return access_for(snapshot_uid(decoder->snapshot), snapshot_gid(decoder->snapshot),
                      decoder->owner->pid, decoder->owner->root);
}

static struct binary *binary_of(const struct decoder *decoder, rprof_ref ref,
                                const struct rprof_origin *origin)
{
    const struct snapshot *snapshot = decoder->snapshot;
    uint32_t serial = decoded_id(decoder, ref);
    struct binary *binary = binaries_by_serial(&decoder->symbolizer->binaries, serial);

    if (binary || serial == BINARY_NOT_FOUND)
        return binary;

    struct access access = owners_access(decoder);
    struct wanted_binary wanted = {
        .path = snapshot_text(snapshot, origin->path),
        .loader_path = snapshot_text(snapshot, origin->name),
        .build_id = build_id_of(origin->build_id, origin->build_id_bytes),
        .fingerprint = origin->fingerprint,
        .seen_ns = origin->seen_ns ? snapshot_instant(snapshot, origin->seen_ns) : 0,
        .image =
            origin->image ? snapshot_bytes(snapshot, origin->image, origin->image_bytes) : NULL,
        .image_bytes = origin->image_bytes,
    };

    binary = naming_find(decoder->symbolizer, decoder->profile, &access, &wanted);
    decoded_remember(decoder, ref, binary ? binary->serial : BINARY_NOT_FOUND);
    return binary;
}

static ais_id push_jit(struct decoder *decoder, ais_id caller, uint64_t address)
{
    struct symbolizer *symbolizer = decoder->symbolizer;
    const struct rprof_header *header = snapshot_header(decoder->snapshot);
    uint64_t key = identity_key(&header->owner) + snapshot_time(decoder->snapshot);

    if (symbolizer->perf_map_key != key) {
        struct access access = owners_access(decoder);
        bool ended = decoder->end_known && decoder->owner->state != AIS_RUNNING;

        symbolizer->perf_map_key = key;
        perf_map_load(&symbolizer->perf_map, &access, header->owner.pid, header->realtime_ns,
                      ended ? snapshot_instant(decoder->snapshot, decoder->end_ns) : 0);
    }
    return naming_push_jit(symbolizer, decoder->profile, caller, address);
}

ais_id decode_address(struct decoder *decoder, ais_id caller, rprof_ref ref, uint64_t address)
{
    struct ais_profile *profile = decoder->profile;
    struct rprof_origin origin;

    if (!ref)
        return push_jit(decoder, caller, address);
    snapshot_get(decoder->snapshot, RPROF_ORIGINS, ref, &origin, sizeof(origin));

    const char *path = snapshot_text(decoder->snapshot, origin.path);
    const char *name = snapshot_text(decoder->snapshot, origin.name);

    switch (origin.kind) {
    case RPROF_ORIGIN_NATIVE:
    case RPROF_ORIGIN_GPU:
        return naming_push_code(
            decoder->symbolizer, profile, caller, binary_of(decoder, ref, &origin), path,
            origin.kind == RPROF_ORIGIN_GPU ? AIS_FRAME_GPU : AIS_FRAME_NATIVE, address);
    case RPROF_ORIGIN_INTERPRETER:
        /* Some instructions, such as a generator's first, belong to no line. */
        return naming_push(
            profile, caller, (struct ais_function){name, path, AIS_FRAME_INTERPRETER},
            (struct ais_location){.source = path, .line = address ? address : origin.first_line});
    case RPROF_ORIGIN_MARKER:
        return symbolizer_push_marker(profile, caller, name);
    default:
        return symbolizer_push_marker(profile, caller, "[unknown]");
    }
}

const char *decode_variable(const struct decoder *decoder, rprof_ref ref, uint64_t address)
{
    struct rprof_origin origin;

    if (!decoder->symbolizer ||
        !snapshot_get(decoder->snapshot, RPROF_ORIGINS, ref, &origin, sizeof(origin)) ||
        origin.kind != RPROF_ORIGIN_NATIVE)
        return NULL;
    return naming_variable(decoder->profile, binary_of(decoder, ref, &origin), address);
}

/* By frame: whether the function is on its stack, or `innermost` there. NULL if memory ran out. */
static bool *frames_under(const struct ais_profile *profile, ais_id function, bool innermost)
{
    ais_id count = ais_profile_count(profile, AIS_FRAMES);
    bool *is_under = calloc((size_t)count + 1, sizeof(*is_under));

    for (ais_id id = 1; is_under && id <= count; id++) {
        const struct ais_frame *frame = ais_profile_row(profile, AIS_FRAMES, id);
        const struct ais_location *location =
            ais_profile_row(profile, AIS_LOCATIONS, frame->location);

        is_under[id] = (location && location->function == function) ||
                       (!innermost && frame->caller < id && is_under[frame->caller]);
    }
    return is_under;
}

enum jit_runtime jit_runtime_of(const char *path)
{
    const char *name = base_name(path);

    if (starts_with(name, "libjvm."))
        return JIT_JAVA;
    return starts_with(name, "node") || starts_with(name, "libnode.") ? JIT_NODE : JIT_OTHER;
}

enum jit_runtime decode_jit_runtime(const struct decoder *decoder)
{
    enum jit_runtime runtime = JIT_OTHER;
    struct rprof_origin origin;

    for (struct cursor at = {0}; !runtime && snapshot_next(decoder->snapshot, RPROF_ORIGINS, &at,
                                                           &origin, sizeof(origin));) {
        if (origin.kind == RPROF_ORIGIN_NATIVE)
            runtime = jit_runtime_of(snapshot_text(decoder->snapshot, origin.path));
    }
    return runtime;
}

static const char *const perf_map_advice[] = {
    [JIT_OTHER] = ", if its compiler has a setting for that",
    [JIT_JAVA] = ": launch with --jit-names, or as java -XX:+UnlockDiagnosticVMOptions "
                 "-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer; if it runs already, use "
                 "`jcmd PID Compiler.perfmap`",
    [JIT_NODE] = ": launch with --jit-names, or as node --perf-basic-prof",
};

void gap_for_unnamed_jit(struct ais_profile *profile, ais_id process, struct symbolizer *symbolizer,
                         enum jit_runtime runtime)
{
    uint64_t cpu_ns = 0, unnamed_ns = 0;

    if (!symbolizer || !symbolizer->met_unnamed_jit)
        return;
    symbolizer->met_unnamed_jit = false;

    ais_id unnamed = profile_intern(
        profile, AIS_FUNCTIONS, &(struct ais_function){UNNAMED_JIT, JIT_MODULE, AIS_FRAME_NATIVE});
    /* A map leaves out the stubs through which named code calls its runtime. */
    bool has_map = symbolizer->perf_map.count;
    bool *is_under = frames_under(profile, unnamed, has_map);

    if (!is_under)
        profile_out_of_memory(profile);
    for (ais_id id = 1; is_under && id <= ais_profile_count(profile, AIS_SAMPLES); id++) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);

        if (sample->process != process)
            continue;
        cpu_ns += sample->cpu_ns;
        unnamed_ns +=
            sample->stack <= ais_profile_count(profile, AIS_FRAMES) && is_under[sample->stack]
                ? sample->cpu_ns
                : 0;
    }
    free(is_under);
    if (unnamed_ns > cpu_ns / 4 && has_map)
        profile_gap(profile, "unnamed-jit", 1,
                    "much CPU time is in code that the process's /tmp/perf-PID.map leaves out: the "
                    "runtime's own stubs, or what was compiled after the map was written");
    else if (unnamed_ns > cpu_ns / 4)
        profile_gap(profile, "unnamed-jit", 1,
                    "much CPU time is under code that was compiled at run time and has no names; "
                    "have it write /tmp/perf-PID.map%s",
                    perf_map_advice[runtime]);
}
