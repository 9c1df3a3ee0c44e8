/*
 * Limits the agent's own costly work, such as system calls that only confirm what is nearly always
 * so: a thread may do a burst of it, and then one for each interval.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct token_bucket {
    uint64_t interval_ns;
    uint64_t burst;
};

/* `due_ns` is the bucket's state: the instant from which it holds a token. 0 is a full bucket. */
static inline bool token_bucket_take(uint64_t *due_ns, struct token_bucket bucket, uint64_t now_ns)
{
    uint64_t saved_ns = bucket.interval_ns * bucket.burst;

    if (now_ns < *due_ns)
        return false;
    if (now_ns - *due_ns > saved_ns)
        *due_ns = now_ns - saved_ns;
    *due_ns += bucket.interval_ns;
    return true;
}
