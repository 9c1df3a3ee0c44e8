#include "outside/stacks.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/counts.h"
#include "symbols/symbolizer.h"

enum {
    MOST_FRAMES = 1 << 20,
};

/* A caller's number is below its callee's. */
struct outside_frame {
    uint64_t address;
    uint32_t region;
    uint32_t caller;
    uint64_t samples;
    uint64_t cpu_ns;
};

static uint32_t intern(struct stacks *stacks, struct outside_frame frame)
{
    uint32_t hash = (uint32_t)hash_mix(hash_mix(0, frame.address), frame.caller), probes = 0;

    for (uint32_t number; (number = index_next(&stacks->index, hash, &probes));) {
        const struct outside_frame *known = &stacks->frames[number - 1];

        if (known->address == frame.address && known->region == frame.region &&
            known->caller == frame.caller)
            return number;
    }
    if (stacks->count == MOST_FRAMES ||
        !array_grow(&stacks->frames, stacks->count, sizeof(frame)) ||
        !index_add(&stacks->index, hash, stacks->count + 1))
        return 0;
    stacks->frames[stacks->count] = frame;
    return ++stacks->count;
}

bool stacks_add(struct stacks *stacks, const uint64_t *addresses, size_t count, uint64_t cpu_ns)
{
    uint32_t stack = 0;
    size_t believed = 1;

    /* The kernel follows frame pointers, and past code that keeps none it finds anything at all. */
    while (believed < count && code_map_find(&stacks->code, addresses[believed] - 1))
        believed++;
    for (size_t i = believed; count && i-- > 0;) {
        uint64_t address = addresses[i] - (i > 0);

        stack = intern(
            stacks, (struct outside_frame){address, code_map_find(&stacks->code, address), stack});
        if (!stack)
            return false;
    }
    if (stack) {
        stacks->frames[stack - 1].samples++;
        stacks->frames[stack - 1].cpu_ns += cpu_ns;
    }
    return true;
}

static ais_id push(const struct stacks *stacks, const struct outside_frame *frame,
                   struct ais_profile *profile, struct symbolizer *symbolizer, ais_id caller)
{
    struct mapped_code code = code_map_code(&stacks->code, frame->region);

    return symbolizer_push_mapped(symbolizer, profile, stacks->code.pid, caller, &code,
                                  frame->address);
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

static void describe_unsampled(const struct stacks *stacks, struct ais_profile *profile, ais_id id)
{
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);
    uint64_t unsampled_ns =
        count_or_zero(count_difference(process_cpu_ns(process), process->sampled_cpu_ns));
    uint64_t kernel_ns = stacks->user_mode_only ? count_or_zero(process->usage.system_ns) : 0;

    if (kernel_ns > unsampled_ns)
        kernel_ns = unsampled_ns;
    set_marker_time(profile, id, MARKER_UNSAMPLED, unsampled_ns - kernel_ns);
    if (!kernel_ns)
        return;
    set_marker_time(profile, id, MARKER_KERNEL, kernel_ns);
    profile_gap(profile, "outside-kernel-unsampled", 1,
                "The time that a process without the agent spent in the kernel has no stacks, and "
                "shows as [kernel]; run as root, or set kernel.perf_event_paranoid to 1.");
}

void stacks_describe(const struct stacks *stacks, struct ais_profile *profile, ais_id process,
                     struct symbolizer *symbolizer)
{
    struct ais_process *row = profile_edit(profile, AIS_PROCESSES, process);
    ais_id *ids = symbolizer ? calloc(stacks->count + 1, sizeof(*ids)) : NULL;

    for (uint32_t i = 0; i < stacks->count; i++) {
        const struct outside_frame *frame = &stacks->frames[i];

        row->samples += frame->samples;
        row->sampled_cpu_ns += frame->cpu_ns;
        if (!ids)
            continue;
        ids[i + 1] = push(stacks, frame, profile, symbolizer, ids[frame->caller]);
        if (frame->samples)
            profile_add(profile, AIS_SAMPLES,
                        &(struct ais_sample){process, ids[i + 1], .count = frame->samples,
                                             .cpu_ns = frame->cpu_ns});
    }
    if (ids && ais_profile_row(profile, AIS_PROCESSES, process))
        describe_unsampled(stacks, profile, process);
    free(ids);
}

void stacks_free(struct stacks *stacks)
{
    code_map_free(&stacks->code);
    free(stacks->frames);
    index_free(&stacks->index);
}
