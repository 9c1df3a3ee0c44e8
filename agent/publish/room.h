/* Deciding whether the segment may hold more, and growing it. Safe in a signal handler. */
#pragma once

#include "publish/segment.h"

/* Commits the first pages of a new segment. Returns 0 or a negative errno. */
int room_begin(void);

/* True once the segment is committed up to `end`. A refusal that matters is published as a gap. */
bool room_reach(uint64_t end, enum need need);
