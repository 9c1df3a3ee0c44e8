/* The pages under the segment. Lock-free, and safe in a signal handler. */
#pragma once

#include "publish/segment.h"

static inline uint32_t extent_end(unsigned extent)
{
    return (uint32_t)1 << (SEGMENT_FIRST_EXTENT_SHIFT + extent);
}

static inline uint32_t extent_start(unsigned extent)
{
    return extent ? extent_end(extent - 1) : 0;
}

uint32_t page_bytes(void);

/* These return 0 or a negative errno. */
int extents_map_first(int fd);

/* Maps the segment up to `end`, and has the file system allocate it: a store then cannot fail. */
int extents_commit(uint32_t end);
