#include "outside/node_memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ais-stats/outside.h>

#include "base/clocks.h"

enum {
    LEAST_REST_NS = 200 * 1000 * 1000,
};

/* A line ends as in "N0=12 N1=3 kernelpagesize_kB=4". The kernel escapes "=" in a file's name. */
static void add_mapping(struct node_memory *memory, const char *line)
{
    const char *size = strstr(line, " kernelpagesize_kB=");
    uint64_t page_bytes = size ? strtoull(strchr(size, '=') + 1, NULL, 10) * 1024 : 0;

    for (const char *at = line; (at = strstr(at, " N")); at++) {
        unsigned long long pages;
        unsigned node;

        if (sscanf(at, " N%u=%llu", &node, &pages) == 2 && node < TOPOLOGY_NODES) {
            memory->bytes[node] += pages * page_bytes;
            memory->total += pages * page_bytes;
        }
    }
}

void node_memory_poll(struct node_memory *memory, int pid)
{
    uint64_t start_ns = now_on(CLOCK_MONOTONIC);
    struct node_memory now = {0};
    char path[40], *line = NULL;

    if (start_ns < memory->next_look_ns || topology_node_count() < 2)
        return;
    snprintf(path, sizeof(path), "/proc/%d/numa_maps", pid);

    FILE *maps = fopen(path, "re");

    for (size_t capacity = 0; maps && getline(&line, &capacity, maps) > 0;)
        add_mapping(&now, line);
    free(line);
    if (maps)
        fclose(maps);
    if (now.total >= memory->total)
        *memory = now;
    memory->next_look_ns = pace_next_ns(start_ns) + LEAST_REST_NS;
}

void node_memory_describe(const struct node_memory *memory, struct ais_profile *profile,
                          ais_id process)
{
    for (int node = 0; memory->total && node < TOPOLOGY_NODES; node++) {
        struct ais_node row = {process, node, .memory_bytes = memory->bytes[node]};

        if (row.memory_bytes || profile_find(profile, AIS_NODES, &row))
            profile_add(profile, AIS_NODES, &row);
    }
}
