/* What the two ways into the symbolizer share: from a segment, and from a process's mappings. */
#pragma once

#include "symbols/binaries.h"
#include "symbols/perf_map.h"
#include "symbols/symbolizer.h"

struct symbolizer {
    struct binaries binaries;
    struct perf_map perf_map;
    uint64_t perf_map_key; /* for which process, at which time, it was last looked for */
    bool met_unnamed_jit;

    /* The latest native frame, whose instruction may say what its callee is. */
    struct {
        uint64_t profile_serial;
        ais_id frame;
        uint32_t serial;
        uint64_t address;
    } latest;

    /* The mappings that symbolizer_push_mapped() has met lately. */
    struct {
        uint64_t key;
        uint32_t serial;
    } mappings[64];
};

/* In the place of a serial number. */
#define BINARY_NOT_FOUND UINT32_MAX

#define UNNAMED_JIT "[unnamed JIT code]"

/* Adds a gap if it cannot be had. */
struct binary *naming_find(struct symbolizer *symbolizer, struct ais_profile *profile,
                           const struct access *access, const struct wanted_binary *wanted);

/*
 * `binary` may be NULL: the frame is then named after `path`. If the caller has just been pushed, a
 * library's function that it called is named even if that has left by a tail call.
 */
ais_id naming_push_code(struct symbolizer *symbolizer, struct ais_profile *profile, ais_id caller,
                        struct binary *binary, const char *path, enum ais_frame_kind kind,
                        uint64_t address);

/* Such as "queue+0x28"; NULL if no variable lies there. `binary` may be NULL. */
const char *naming_variable(struct ais_profile *profile, struct binary *binary, uint64_t address);

/* By the perf map that is loaded. */
ais_id naming_push_jit(struct symbolizer *symbolizer, struct ais_profile *profile, ais_id caller,
                       uint64_t address);

ais_id naming_push(struct ais_profile *profile, ais_id caller, struct ais_function function,
                   struct ais_location location);
