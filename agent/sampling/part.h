/* The sampler's private state in each writer. */
#pragma once

#include "publish/writer.h"
#include "rprof/sampling.h"
#include "sampling/log.h"
#include "sampling/waits.h"

enum {
    REFUSED_OBJECTS = 64,
    RECENT_OBJECTS = 7,
};

struct recent_object {
    const void *address;
    const char *sort;
    uint32_t unloads; /* after which another library's variable may lie there */
    rprof_ref ref;
};

struct sampling_part {
    struct index frames;
    struct index samples[(RPROF_SAMPLE_KINDS + 1) / 2];
    uint32_t samples_with_objects;
    uint32_t samples_with_wakers;
    rprof_ref refused_objects[REFUSED_OBJECTS]; /* the latest that got no record of their own */
    struct waits waits;                         /* as the latest thread left them */
    uint64_t stack_budget_ns[RPROF_KINDS];
    uint64_t learning_budget_ns;
    uint64_t refresh_budget_ns;
    struct known_stacks *known_stacks;
    struct waiter *waiter;
    uint64_t discovery_budget_ns;
    struct recent_object recent_objects[RECENT_OBJECTS];
    struct rprof_wait_time *wait_times[RPROF_TIME_CAUSES][2]; /* timed, and estimated */
    struct log_state log;
    rprof_ref latest_frames[STACK_FRAMES + 1]; /* that were interned at each depth */
};

static inline struct sampling_part *sampling_part(struct writer *writer)
{
    return writer_part(writer, PART_SAMPLING, sizeof(struct sampling_part));
}
