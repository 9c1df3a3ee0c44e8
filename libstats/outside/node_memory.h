/* A process's memory on each NUMA node. On a machine with one node, none of this does anything. */
#pragma once

#include "proc/topology.h"
#include "profile/builder.h"

/* Starts zeroed. It keeps the look at which the process was largest. */
struct node_memory {
    uint64_t next_look_ns;
    uint64_t total;
    uint64_t bytes[TOPOLOGY_NODES];
};

/* Call it now and then while the process lives: it looks only as often as is cheap. */
void node_memory_poll(struct node_memory *memory, int pid);
void node_memory_describe(const struct node_memory *memory, struct ais_profile *profile,
                          ais_id process);
