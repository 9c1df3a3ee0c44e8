/* Finding the very binary that a process ran, and keeping it from one snapshot to the next. */
#pragma once

#include "symbols/binary.h"

enum {
    KEPT_BINARIES = 512,
};

struct binaries {
    struct debug_search search;
    enum source_lines lines;
    uint32_t last_serial;
    struct binary *kept[KEPT_BINARIES]; /* by serial; the oldest makes way */
};

/* What is known of the binary; all but the path may be 0. */
struct wanted_binary {
    const char *path;
    const char *loader_path; /* for when `path` is only what the code was copied to */
    struct build_id build_id;
    uint64_t fingerprint;
    uint64_t seen_ns; /* since the epoch */
    bool deleted;     /* so whatever has that path now is another file */
    const void *image;
    size_t image_bytes;
};

/*
 * Good until the next search. If it is NULL, `error` is an errno: ESTALE if the file is another by
 * now, ENOEXEC if it is no ELF file.
 */
struct binary *binaries_find(struct binaries *binaries, const struct access *access,
                             const struct wanted_binary *wanted, int *error);

/* NULL if it is no longer kept. */
struct binary *binaries_by_serial(const struct binaries *binaries, uint32_t serial);

void binaries_free(struct binaries *binaries);
