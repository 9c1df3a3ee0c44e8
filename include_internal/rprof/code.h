/* Where code came from. A stack frame is an origin and an address within it. */
#pragma once

#include "rprof/fnv.h"
#include "rprof/segment.h"

enum {
    RPROF_ORIGINS = RPROF_CODE_TYPES,
};

#define RPROF_VDSO_PATH "[vdso]"

enum rprof_origin_kind {
    RPROF_ORIGIN_NATIVE = 1,      /* an ELF file; the address is the file's own virtual address */
    RPROF_ORIGIN_INTERPRETER = 2, /* one function; the address is a line of `path` */
    RPROF_ORIGIN_GPU = 3,         /* a code object; the address is as for native code */
    RPROF_ORIGIN_MARKER = 4,      /* no code: `name` says why, as in "[truncated]" */
};

/*
 * The path of a GPU code object that lies within a file ends in "#offset=N&size=N", in decimal. One
 * that the program had only in memory is copied into the segment: `image` and `image_bytes`.
 *
 * Write-once. A frame with no origin is in anonymous memory, and its address is absolute.
 */
struct rprof_origin {
    uint8_t kind;
    uint8_t build_id_bytes;
    uint16_t reserved;
    rprof_ref path;
    rprof_ref name;
    uint32_t first_line;
    uint8_t build_id[32];
    rprof_ref image;
    uint32_t image_bytes;
    /* For a file with no build id; either may be 0. */
    uint64_t fingerprint;
    uint64_t seen_ns; /* an instant at which it was loaded: a file written later is another */
};

enum {
    RPROF_FINGERPRINT_BYTES = 1024,
};

/*
 * Of a file's first RPROF_FINGERPRINT_BYTES, or all of a shorter one. They hold an ELF file's
 * headers, which move with nearly any change to it.
 */
static inline uint64_t rprof_fingerprint(const void *file, uint64_t bytes)
{
    return rprof_fnv(RPROF_FNV_START, file,
                     bytes < RPROF_FINGERPRINT_BYTES ? bytes : RPROF_FINGERPRINT_BYTES);
}

_Static_assert(__builtin_offsetof(struct rprof_origin, path) == 4 &&
                   __builtin_offsetof(struct rprof_origin, build_id) == 16 &&
                   __builtin_offsetof(struct rprof_origin, image) == 48 &&
                   __builtin_offsetof(struct rprof_origin, fingerprint) == 56 &&
                   sizeof(struct rprof_origin) == 72,
               "see docs/segment/code.md");
