/*
 * This machine's NUMA nodes. AIS_STATS_SYSFS names a directory that stands for /sys. A node is -1
 * if it is unknown. Thread-safe.
 */
#pragma once

#include <stdint.h>

enum {
    TOPOLOGY_NODES = 64, /* higher ones count as unknown */
};

/* 1 on a machine, or in a build, without NUMA. */
unsigned topology_node_count(void);

int topology_cpu_node(unsigned cpu);

/* `address` is as in "0000:03:00.0". */
int topology_pci_node(const char *address);

/* Of a block device, or of all those that it is made of if they agree. */
int topology_block_node(unsigned major, unsigned minor);
