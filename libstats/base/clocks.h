/* The reader's clocks, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "rprof/clock_offsets.h"

#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)

static inline uint64_t timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* As agents read the clock: no time namespace or library shifts this. 0 if there is no such clock.
 */
uint64_t now_on(clockid_t clock);

/* Those of the reader's time namespace. */
struct rprof_clock_offsets clock_offsets(void);

/* Looking at another process costs it locks and the reader time, so costly looks are rare. */
enum {
    PACE_REST_FACTOR = 50,
};

/* When a look that began at `start_ns`, and has just ended, may next be made. */
static inline uint64_t pace_next_ns(uint64_t start_ns)
{
    return start_ns + (now_on(CLOCK_MONOTONIC) - start_ns) * PACE_REST_FACTOR;
}
