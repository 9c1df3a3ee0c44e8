#include "outside/outside.h"

#include <stdlib.h>

#include "base/clocks.h"
#include "base/counts.h"
#include "outside/descriptors.h"
#include "outside/wall_clock.h"

struct outside {
    struct descriptors descriptors;
    struct symbolizer *symbolizer;
    struct wall_clock *clock;
    struct cpu_limits limits;
    uint64_t limits_due_ns; /* on CLOCK_MONOTONIC */
    /* What the process had used before the time that is counted. */
    uint64_t earlier_cpu_ns;
    uint64_t earlier_system_ns;
};

struct outside *outside_open(int pid, struct symbolizer *symbolizer)
{
    struct outside *outside = calloc(1, sizeof(*outside));

    if (outside)
        *outside = (struct outside){{pid}, symbolizer, .limits = {-1, -1, -1}};
    return outside;
}

void outside_close(struct outside *outside)
{
    if (!outside)
        return;
    descriptors_free(&outside->descriptors);
    wall_clock_free(outside->clock);
    free(outside);
}

struct wall_clock *outside_sampler(struct outside *outside, const struct ais_usage *usage,
                                   uint64_t born_ns)
{
    if (outside->clock || !outside->symbolizer)
        return outside->clock;
    if (!born_ns) {
        outside->earlier_system_ns = count_or_zero(usage->system_ns);
        outside->earlier_cpu_ns = count_or_zero(usage->user_ns) + outside->earlier_system_ns;
    }
    return outside->clock = wall_clock_new(outside->descriptors.pid, outside->symbolizer, born_ns);
}

struct cpu_limits outside_limits(const struct outside *outside)
{
    return outside->limits;
}

void outside_poll(struct outside *outside)
{
    uint64_t now_ns = now_on(CLOCK_MONOTONIC);

    descriptors_poll(&outside->descriptors);
    if (!outside->clock)
        return;
    wall_clock_drain(outside->clock);
    if (now_ns < outside->limits_due_ns)
        return;

    struct cpu_limits limits = cpu_limits_of(outside->descriptors.pid);

    outside->limits = limits.cpus > 0 ? limits : outside->limits;
    outside->limits_due_ns = now_ns + SECOND;
}

/* An earlier image that had the agent may have left such a row, which this replaces. */
static void set_marker_time(struct ais_profile *profile, ais_id process, const char *marker,
                            uint64_t cpu_ns)
{
    struct ais_sample key = {process, symbolizer_push_marker(profile, 0, marker)};
    struct ais_sample *row =
        profile_edit(profile, AIS_SAMPLES, profile_intern(profile, AIS_SAMPLES, &key));

    row->cpu_ns = cpu_ns;
}

static void describe_unsampled(const struct outside *outside, struct ais_profile *profile,
                               ais_id id)
{
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);
    const struct perf_events *events = outside->clock ? &outside->clock->events : NULL;
    uint64_t earlier_ns = process->outside ? outside->earlier_cpu_ns : 0;
    uint64_t unsampled_ns = count_or_zero(
        count_difference(process_cpu_ns(process), earlier_ns + process->sampled_cpu_ns));
    uint64_t kernel_ns =
        events && events->user_mode_only && events->allowed
            ? count_or_zero(count_difference(process->usage.system_ns, outside->earlier_system_ns))
            : 0;

    if (kernel_ns > unsampled_ns)
        kernel_ns = unsampled_ns;
    set_marker_time(profile, id, MARKER_UNSAMPLED, unsampled_ns - kernel_ns);
    if (!kernel_ns)
        return;
    set_marker_time(profile, id, MARKER_KERNEL, kernel_ns);
    profile_gap(profile, "outside-kernel-unsampled", 1,
                "The CPU time that a process without the agent spent in the kernel has no stacks, "
                "and shows as [kernel]; run `sudo sysctl kernel.perf_event_paranoid=1`.");
}

void outside_describe(struct outside *outside, struct ais_profile *profile, ais_id process,
                      bool is_shared)
{
    const struct ais_process *row = ais_profile_row(profile, AIS_PROCESSES, process);

    profile_gap(profile, "outside-view", 1,
                "This is an outside view of a process that has no agent. Its times are estimated "
                "from looks while it was watched (--duration sets how long). For calls and bytes "
                "by file, start it as `ais-stats PROGRAM`, dynamically linked to glibc.");
    descriptors_describe(&outside->descriptors, profile, process);
    if (!row)
        return;
    if (outside->clock && row->state == AIS_RUNNING)
        wall_clock_look(outside->clock);
    if (outside->clock)
        wall_clock_describe(outside->clock, profile, process, is_shared);
    if (outside->symbolizer && (outside->clock || row->state != AIS_RUNNING))
        describe_unsampled(outside, profile, process);
}
