/* Where the code of a process without the agent came from. Starts zeroed, but for `pid`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "symbols/symbolizer.h"

struct code_region {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    char *path;
    bool identified;
    uint8_t build_id_bytes;
    uint8_t build_id[32];
};

/* Regions are never removed: a later one hides an earlier one from later samples. */
struct code_map {
    int pid;
    struct code_region *regions;
    uint32_t count;
    bool is_stale; /* a file's code was mapped over, perhaps by a copy: read the maps again */
};

/* Adds what /proc/PID/maps lists. */
void code_map_read(struct code_map *code);
void code_map_add(struct code_map *code, uint64_t start, uint64_t end, uint64_t offset,
                  const char *path);

/* The number, from 1, of the region that now holds an address; or 0. */
uint32_t code_map_find(struct code_map *code, uint64_t address);

/* The region of that number, for the symbolizer; for 0, anonymous memory. */
struct mapped_code code_map_code(const struct code_map *code, uint32_t number);

void code_map_free(struct code_map *code);
