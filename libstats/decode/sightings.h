/* What a reader saw of a measured process in /proc, for what its agent cannot see or publish. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "proc/cpu_limits.h"
#include "rprof/segment.h"

enum {
    MOST_SIGHTED_FILES = 64,
};

struct sighted_file {
    char *path;
    uint64_t resident_bytes; /* the most that its mappings had at once */
};

struct sightings {
    struct cpu_limits limits;   /* known once host_cpus is positive */
    struct sighted_file *files; /* the largest */
    size_t file_count;
};
