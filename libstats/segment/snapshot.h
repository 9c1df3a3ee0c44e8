/* The inside of a snapshot, for the files that make it and that look records up in it. */
#pragma once

#include "segment/segment.h"

/* A chunk's header as it was checked. The bytes in the copy are not looked at again. */
struct checked_chunk {
    struct rprof_chunk header;
    rprof_ref ref;
    /* The records to walk. Those after them are there only because these may refer to them. */
    uint32_t listed;
};

struct snapshot {
    struct rprof_header header;
    char *bytes; /* each record at its own offset */
    size_t length;
    struct checked_chunk *chunks;
    uint32_t chunk_count;
    uid_t uid;
    gid_t gid;
    uint64_t realtime_ns;
    uint64_t monotonic_ns;
};
