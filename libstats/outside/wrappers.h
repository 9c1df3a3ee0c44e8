/* What the agent in a process measures already, and a look from outside must thus leave out. */
#pragma once

#include "segment/segment.h"

/* Starts zeroed, but for the segment. */
struct wrappers {
    struct segment *segment;
    struct snapshot *writers; /* taken when it is first needed in a look */
};

struct wrapped_thread {
    rprof_ref writer; /* 0 if it has none */
    bool is_in_call;
    uint64_t cpu_ns; /* as of its latest tick */
};

/* Brings `thread` up to date. It starts zeroed. */
void wrappers_read(struct wrappers *wrappers, int inner_tid, struct wrapped_thread *thread);
void wrappers_end_look(struct wrappers *wrappers);
