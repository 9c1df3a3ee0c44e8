/* Naming addresses: functions, source lines and inlined frames. */
#pragma once

#include "profile/builder.h"

struct symbolizer; /* caches binaries from one snapshot to the next */

/* `network` allows debuginfod. NULL if memory ran out. */
struct symbolizer *symbolizer_new(bool network);
void symbolizer_free(struct symbolizer *symbolizer);

#define JIT_MODULE "[jit]"

#define MARKER_UNSAMPLED "[unsampled]"
#define MARKER_KERNEL "[kernel]"
#define MARKER_LOADING "[exec and loading]"

/* Pushes a frame that is no code, such as "[unsampled]". */
ais_id symbolizer_push_marker(struct ais_profile *profile, ais_id caller, const char *name);

/* The profile's copy of the name that a function with this ELF symbol gets. */
const char *symbolizer_demangle(struct ais_profile *profile, const char *symbol);

/* Code that no segment describes, in a process that has no agent. */
struct mapped_code {
    const char *path; /* as in /proc/PID/maps; "" for anonymous memory */
    uint64_t start;   /* of the mapping */
    uint64_t offset;  /* of `start` in the file */
    const uint8_t *build_id;
    size_t build_id_bytes; /* 0 if it is not known, and so not checked */
};

/* Pushes the frames of an absolute address in the process `pid`, which may have ended. */
ais_id symbolizer_push_mapped(struct symbolizer *symbolizer, struct ais_profile *profile, int pid,
                              ais_id caller, const struct mapped_code *code, uint64_t address);
