/* Where code came from. A stack frame is an origin and an address within it. */
#pragma once

#include "rprof/segment.h"

enum {
    RPROF_ORIGINS = RPROF_CODE_TYPES,
};

enum rprof_origin_kind {
    RPROF_ORIGIN_NATIVE = 1,      /* an ELF file; the address is the file's own virtual address */
    RPROF_ORIGIN_INTERPRETER = 2, /* one function; the address is a line of `path` */
    RPROF_ORIGIN_GPU = 3,         /* a code object; the address is as for native code */
    RPROF_ORIGIN_MARKER = 4,      /* no code: `name` says why, as in "[truncated]" */
};

/* Write-once. A frame with no origin is in anonymous memory, and its address is absolute. */
struct rprof_origin {
    uint8_t kind;
    uint8_t build_id_bytes;
    uint16_t reserved;
    rprof_ref path;
    rprof_ref name;
    uint32_t first_line;
    uint8_t build_id[32];
};
