/*
 * A system call of the agent's own can cost as much as the call that it measures. Those that only
 * confirm what is nearly always so are rationed: a thread may make a burst of them, and then one
 * for each interval. A program that waits on storage, or computes, never runs out.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct token_bucket {
    uint64_t interval_ns;
    uint64_t burst;
};

/* `due_ns` is the thread's account, 0 at first. Something is left while it is not in the future. */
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
