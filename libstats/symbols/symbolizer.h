/* Naming addresses: functions, source lines and inlined frames. */
#pragma once

#include "segment/decode.h"

/* `network` allows debuginfod. NULL if memory ran out. */
struct symbolizer *symbolizer_new(bool network);
void symbolizer_free(struct symbolizer *symbolizer);

/*
 * Pushes onto the stack `caller` the frames, inlined ones too, of one address in one of the
 * snapshot's origins, and returns the new stack. A return address has had 1 subtracted already.
 */
ais_id symbolizer_push(struct decoder *decoder, ais_id caller, rprof_ref origin, uint64_t address);

#define MARKER_UNSAMPLED "[unsampled]"
#define MARKER_LOADING "[exec and loading]"

/* Pushes a frame that is no code, such as "[unsampled]". */
ais_id symbolizer_push_marker(struct ais_profile *profile, ais_id caller, const char *name);

/* After a process's samples have been added: a gap, if much of its time is in unnamed JIT code. */
void symbolizer_check_jit(struct decoder *decoder);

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

/* As symbolizer_push(), for an absolute address of the process `pid`, which may have ended. */
ais_id symbolizer_push_mapped(struct symbolizer *symbolizer, struct ais_profile *profile, int pid,
                              ais_id caller, const struct mapped_code *code, uint64_t address);
