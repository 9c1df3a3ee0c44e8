/* Where the GPU's code came from, for the sake of PC samples. Needs the GPU lock. */
#pragma once

#include "gpu/hsa/runtime.h"
#include "rprof/code.h"

/* With `will_sample`, code that is only in the program's memory is copied as it is loaded. */
void code_open(bool will_sample);
void code_add(hsa_executable_t executable);
void code_remove(hsa_executable_t executable);
void code_unload(void);
void code_forget(void);

/* The record that counts an instruction's samples; NULL if the segment has no room at all. */
struct rprof_gpu_pc *code_record(const struct gpu *gpu, uint64_t pc);

/* Telling the reader where to find a code object's symbols and lines. Needs the GPU lock. */

/* Zero it, and fill in the first three fields as the runtime gives them, before source_open(). */
struct code_source {
    const void *image; /* the ELF file in memory, which the program may free */
    uint64_t image_bytes;
    char uri[1024]; /* "file://PATH#offset=N&size=N" or "memory://..."; "" if it is longer */

    bool in_file;
    bool copied; /* `image` is the agent's own */
    bool published;
    rprof_ref origin;
    uint64_t fingerprint;
};

void source_open(struct code_source *source, bool copy_now);
void source_close(struct code_source *source);

/* Published at the first call. 0 if there is no room. */
rprof_ref source_origin(struct code_source *source);
