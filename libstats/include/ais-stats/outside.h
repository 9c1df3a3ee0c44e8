/* What the reader learns without the agent: open files, rings, and NUMA nodes. */
#ifndef AIS_STATS_OUTSIDE_H
#define AIS_STATS_OUTSIDE_H

#include <ais-stats/profile.h>

enum {
    AIS_OPEN_FILES = AIS_OUTSIDE_TABLES, /* struct ais_open_file */
    AIS_NODES,                           /* struct ais_node */
    AIS_NODE_MOUNTS                      /* struct ais_node_mount */
};

/* A descriptor of a process that has no agent, as last seen. Its rings are in AIS_QUEUES. */
struct ais_open_file {
    ais_id process;
    int32_t fd;
    const char *path;
    uint32_t kind; /* enum ais_kind */
    bool readable;
    bool writable;
    bool closed;       /* it was gone at the last look */
    uint64_t size;     /* AIS_UNKNOWN unless it is a file */
    uint64_t position; /* pread and pwrite do not move it */
    uint64_t advanced; /* how far the position moved forward while it was watched */
};

/* What a process did on one NUMA node. There are no rows on a machine with one node. */
struct ais_node {
    ais_id process;
    int32_t node;
    /* Estimated from samples. */
    uint64_t cpu_ns;
    uint64_t io_ns; /* on storage */
    uint64_t io_bytes;
    uint64_t memory_bytes; /* resident when the process was largest; AIS_UNKNOWN if never seen */
};

/*
 * I/O on a mount, by the node that it ran on. It is remote where `node` is not the mount's
 * `numa_node`. An estimate: each process's I/O on the mount is split as all its I/O was.
 */
struct ais_node_mount {
    int32_t node;
    ais_id mount;
    uint64_t io_ns;
    uint64_t io_bytes;
};

#endif
