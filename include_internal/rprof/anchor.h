/*
 * A launcher's file may be removed under it, alone or with its directory. So it also holds an OFD
 * read lock on one byte of the directory above, which an agent tests when the file is missing.
 */
#pragma once

#include <string.h>

#include "rprof/fnv.h"

/* With the device, another file system that is mounted at the same path does not pass for it. */
static inline int64_t rprof_anchor_byte(uint64_t run_id, const char *directory, uint64_t device)
{
    return (int64_t)(rprof_fnv(run_id ^ device, directory, strlen(directory)) >> 2);
}
