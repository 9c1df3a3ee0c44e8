/* The names that a JIT compiler writes to /tmp/perf-PID.map: "START SIZE NAME", in hexadecimal. */
#pragma once

#include "symbols/access.h"

/* A zeroed one is empty. */
struct perf_map {
    struct stat status;
    char *text;
    struct perf_map_entry *entries;
    size_t count;
    uint64_t largest;
};

/*
 * Reads the map of the process that knows itself as `pid`, unless that is already the one held. A
 * map last written outside the process's life, given since the epoch, is that of an earlier or
 * later holder of the pid.
 */
void perf_map_load(struct perf_map *map, const struct access *access, uint32_t pid,
                   uint64_t start_ns, uint64_t end_ns);
void perf_map_free(struct perf_map *map);

/* A name, split where it follows node's or Python's form. */
struct jit_name {
    char function[1024];
    char script[1024]; /* "" if unknown */
    unsigned line;
};

bool perf_map_name(const struct perf_map *map, uint64_t address, struct jit_name *name);
