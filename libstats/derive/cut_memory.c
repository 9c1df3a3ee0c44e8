/* Memory in a stretch: what was held at its end, and when most was held within it. */
#include <stdlib.h>

#include "derive/cut.h"
#include "profile/column.h"

enum {
    PEAK_STEPS = 64, /* as many as a history has */
};

/* The instants of one process's life that its figures in the cut are of. */
struct memory_plan {
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t peak_ns;
    bool from_start;
    bool to_end;
    bool has_whole_peak;
};

static bool holds(struct ranges ranges, uint64_t time_ns)
{
    ranges = ranges_meeting(ranges, time_ns, time_ns);
    return ranges.first < ranges.end;
}

static struct memory_plan plan(const struct cut *cut, const struct ais_memory *memory)
{
    const struct ais_process *whole = ais_profile_row(cut->profile, AIS_PROCESSES, memory->process);
    struct ranges ranges = cut->stretch.by_process[memory->process];
    struct memory_plan plan = {count_or_zero(whole->start_ns), count_or_zero(whole->end_ns)};
    uint64_t most = 0;

    if (!ranges_clip(ranges, &plan.start_ns, &plan.end_ns))
        return (struct memory_plan){0};
    plan.from_start = plan.start_ns == whole->start_ns && !cut->phase;
    plan.to_end = plan.end_ns == whole->end_ns;
    plan.has_whole_peak = holds(ranges, memory->peak_ns) || (plan.from_start && plan.to_end);
    plan.peak_ns = plan.end_ns;
    for (unsigned step = 0; !plan.has_whole_peak && step <= PEAK_STEPS; step++) {
        uint64_t time_ns = plan.end_ns - count_scaled(count_difference(plan.end_ns, plan.start_ns),
                                                      step, PEAK_STEPS);
        uint64_t held = count_or_zero(memory_heap_at(&cut->memory, memory->process, time_ns));

        if (held > most && holds(ranges, time_ns)) {
            most = held;
            plan.peak_ns = time_ns;
        }
    }
    return plan;
}

bool cut_plan_memory(struct cut *cut)
{
    cut->memory_plans = calloc((size_t)ais_profile_count(cut->profile, AIS_PROCESSES) + 1,
                               sizeof(*cut->memory_plans));
    if (!cut->memory_plans || !memory_history_open(&cut->memory, cut->profile))
        return false;
    for (ais_id id = ais_profile_count(cut->profile, AIS_MEMORY); id; id--) {
        const struct ais_memory *memory = ais_profile_row(cut->profile, AIS_MEMORY, id);

        cut->memory_plans[memory->process] = plan(cut, memory);
    }
    return true;
}

void cut_sample_memory(const struct cut *cut, ais_id id, struct ais_sample *row)
{
    const struct ais_sample *whole = ais_profile_row(cut->profile, AIS_SAMPLES, id);
    const struct memory_plan *plan = &cut->memory_plans[whole->process];

    if (!plan->end_ns) {
        row->live_bytes = row->peak_bytes = AIS_UNKNOWN;
        row->growth_bytes = 0;
        return;
    }
    if (!plan->to_end)
        row->live_bytes = memory_held_at(&cut->memory, whole, plan->end_ns);
    if (!plan->has_whole_peak)
        row->peak_bytes = memory_held_at(&cut->memory, whole, plan->peak_ns);
    if (plan->from_start && plan->to_end) {
        row->allocated_bytes = whole->allocated_bytes;
        return;
    }

    uint64_t at_start = memory_held_at(&cut->memory, whole, plan->start_ns);

    row->growth_bytes = at_start == AIS_UNKNOWN ? 0 : (int64_t)(row->live_bytes - at_start);
}

bool cut_memory(const struct cut *cut, ais_id id, void *part)
{
    const struct ais_memory *whole = ais_profile_row(cut->profile, AIS_MEMORY, id);
    const struct memory_plan *plan = &cut->memory_plans[whole->process];
    const struct ais_resident unknown = {AIS_UNKNOWN, AIS_UNKNOWN, AIS_UNKNOWN, AIS_UNKNOWN};
    struct ais_memory *row = part;

    row->tree_peak_bytes = AIS_UNKNOWN;
    if (plan->from_start && plan->to_end)
        row->allocated_bytes = whole->allocated_bytes;
    else
        row->largest = unknown;
    if (!plan->has_whole_peak) {
        row->peak_bytes = memory_heap_at(&cut->memory, whole->process, plan->peak_ns);
        row->peak_ns = plan->peak_ns;
    }
    if (!plan->to_end) {
        row->live_bytes = memory_heap_at(&cut->memory, whole->process, plan->end_ns);
        row->inherited_bytes = row->shared_bytes = row->room_bytes = AIS_UNKNOWN;
        row->private_bytes = row->copied_bytes = AIS_UNKNOWN;
        row->latest = unknown;
        row->oom_killed = false;
    }
    return plan->end_ns;
}
