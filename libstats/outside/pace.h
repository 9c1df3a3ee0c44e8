/* Looking at another process costs it locks and the reader time, so costly looks are made rarely.
 */
#pragma once

#include "profile/clocks.h"

enum {
    PACE_REST_FACTOR = 50,
};

/* When a look that began at `start_ns`, and has just ended, may next be made. */
static inline uint64_t pace_next_ns(uint64_t start_ns)
{
    return start_ns + (now_on(CLOCK_MONOTONIC) - start_ns) * PACE_REST_FACTOR;
}
