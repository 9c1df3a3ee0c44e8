#include "outside/outside.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "outside/descriptors.h"
#include "outside/perf_events.h"
#include "outside/stacks.h"

struct outside {
    struct descriptors descriptors;
    struct perf_events events;
    struct stacks stacks;
    bool is_sampling;
};

struct outside *outside_open(int pid)
{
    struct outside *outside = calloc(1, sizeof(*outside));

    if (outside)
        outside->descriptors.pid = outside->events.pid = outside->stacks.code.pid = pid;
    return outside;
}

void outside_close(struct outside *outside)
{
    if (!outside)
        return;
    descriptors_free(&outside->descriptors);
    perf_events_close(&outside->events);
    stacks_free(&outside->stacks);
    free(outside);
}

void outside_start_sampling(struct outside *outside)
{
    if (!outside->is_sampling)
        perf_events_poll(&outside->events, &outside->stacks);
    outside->is_sampling = true;
}

void outside_poll(struct outside *outside)
{
    descriptors_poll(&outside->descriptors);
    if (outside->is_sampling)
        perf_events_poll(&outside->events, &outside->stacks);
}

static void describe_sampling(const struct perf_events *events, struct ais_profile *profile)
{
    if (events->error == EACCES || events->error == EPERM)
        profile_gap(profile, "outside-sampling-refused", 1,
                    "perf_event_open was refused, so a process without the agent has no CPU "
                    "samples. It must be your own, kernel.perf_event_paranoid must be 2 or less, "
                    "and a container must allow the call.");
    else if (events->error)
        profile_gap(
            profile, "outside-sampling-refused", 1,
            "perf_event_open failed (%s), so threads of a process without the agent have no "
            "CPU samples.",
            strerror(events->error));
    if (events->lost)
        profile_gap(profile, "outside-samples-lost", events->lost,
                    "Samples of a process without the agent came faster than they were read, or "
                    "had too many different stacks; their time shows as [unsampled].");
}

void outside_describe(struct outside *outside, struct ais_profile *profile, ais_id process,
                      struct symbolizer *symbolizer)
{
    profile_gap(
        profile, "outside-view", 1,
        "This is an outside view of a process that has no agent: the kernel's counters, "
        "open files, and CPU samples taken while it was watched (--duration sets how long). "
        "For I/O per file, start it as `ais-stats PROGRAM`, dynamically linked to glibc.");
    descriptors_describe(&outside->descriptors, profile, process);
    describe_sampling(&outside->events, profile);
    outside->stacks.user_mode_only = outside->events.user_mode_only && outside->events.allowed;
    stacks_describe(&outside->stacks, profile, process, symbolizer);
    outside->is_sampling = true;
}
