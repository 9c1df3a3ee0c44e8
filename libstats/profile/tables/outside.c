#include <ais-stats/outside.h>

#include "profile/tables/columns.h"

static const struct column open_files[] = {
    COLUMN(ais_open_file, process, ID, KEY, "Process", AIS_PROCESSES),
    COLUMN(ais_open_file, fd, I32, KEY, "Descriptor"),
    COLUMN(ais_open_file, path, TEXT, KEY, "Path, as the kernel gives it"),
    COLUMN(ais_open_file, kind, U32, LATEST, "Kind", .value_name = ais_kind_name,
           .limit = AIS_KIND_OTHER + 1),
    COLUMN(ais_open_file, readable, BOOL, LATEST, "Whether it is open for reading"),
    COLUMN(ais_open_file, writable, BOOL, LATEST, "Whether it is open for writing"),
    COLUMN(ais_open_file, closed, BOOL, LATEST, "Whether it was gone at the last look"),
    COLUMN(ais_open_file, size, U64, LATEST, "Size, in bytes"),
    COLUMN(ais_open_file, position, U64, LATEST, "Offset of the next read or write"),
    COLUMN(ais_open_file, advanced, U64, SUM, "Bytes that the position moved forward"),
    {0},
};

static const struct column nodes[] = {
    COLUMN(ais_node, process, ID, KEY, "Process", AIS_PROCESSES),
    COLUMN(ais_node, node, I32, KEY, "NUMA node"),
    COLUMN(ais_node, cpu_ns, U64, SUM, "CPU time sampled on the node"),
    COLUMN(ais_node, io_ns, U64, SUM, "Time in calls on storage sampled on the node"),
    COLUMN(ais_node, io_bytes, U64, SUM, "Bytes moved from the node, estimated from samples"),
    COLUMN(ais_node, memory_bytes, U64, MAX, "Memory on the node when the process was largest"),
    {0},
};

static const struct column node_mounts[] = {
    COLUMN(ais_node_mount, node, I32, KEY, "NUMA node that the I/O ran on"),
    COLUMN(ais_node_mount, mount, ID, KEY, "Mount", AIS_MOUNTS),
    COLUMN(ais_node_mount, io_ns, U64, SUM, "Time in calls, estimated from samples"),
    COLUMN(ais_node_mount, io_bytes, U64, SUM, "Bytes moved, estimated from samples"),
    {0},
};

const struct schema outside_schemas[] = {
    {AIS_OPEN_FILES, "open_files", sizeof(struct ais_open_file), open_files},
    {AIS_NODES, "nodes", sizeof(struct ais_node), nodes},
    {AIS_NODE_MOUNTS, "node_mounts", sizeof(struct ais_node_mount), node_mounts, .sparse = true},
    {0},
};
