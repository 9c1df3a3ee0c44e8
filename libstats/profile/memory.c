#include "profile/memory.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/counts.h"
#include "profile/store.h"

enum {
    NEAR_PEAK_PARTS = 20,
    LEAST_CAPPED_SCALE = 32 << 20, /* the resident size may be from early in its life */
};

struct ais_memory *memory_edit(struct ais_profile *profile, ais_id process)
{
    struct ais_memory row;

    row_clear(schema_of(AIS_MEMORY), &row);
    row.process = process;
    return profile_edit(profile, AIS_MEMORY, profile_intern(profile, AIS_MEMORY, &row));
}

const struct ais_memory *memory_of(const struct ais_profile *profile, ais_id process)
{
    return ais_profile_row(profile, AIS_MEMORY,
                           profile_find(profile, AIS_MEMORY, &(struct ais_memory){process}));
}

static void raise_to(uint64_t *most, uint64_t count)
{
    if (*most == AIS_UNKNOWN || count_or_zero(count) > *most)
        *most = count;
}

uint64_t memory_scale(const struct ais_profile *profile, ais_id process, uint64_t heap_bytes)
{
    const struct ais_process *row = ais_profile_row(profile, AIS_PROCESSES, process);
    uint64_t resident = row->usage.peak_resident_bytes;

    return count_min(count_or_zero(heap_bytes),
                     resident > LEAST_CAPPED_SCALE ? resident : LEAST_CAPPED_SCALE);
}

static struct ais_balance balance_of(const struct ais_memory *row,
                                     const struct ais_process *process)
{
    bool at_peak = process->state == AIS_EXITED ||
                   (process->state != AIS_RUNNING &&
                    row->live_bytes >= row->peak_bytes - row->peak_bytes / NEAR_PEAK_PARTS);
    struct ais_resident seen = at_peak ? row->largest : row->latest;
    uint64_t heap = at_peak ? row->peak_bytes : row->live_bytes;
    uint64_t mapped = count_or_zero(count_sum(seen.file_bytes, seen.shared_bytes));
    uint64_t resident = count_sum(seen.anonymous_bytes, mapped);
    uint64_t peak = count_or_zero(process->usage.peak_resident_bytes);

    if (heap == AIS_UNKNOWN || row->live_bytes == AIS_UNKNOWN ||
        seen.anonymous_bytes == AIS_UNKNOWN || (at_peak && resident < peak / 2))
        return (struct ais_balance){0};
    /* The kernel keeps the exact peak, but not its parts. It is the anonymous one that moves. */
    if (at_peak && peak > resident)
        resident = peak;

    uint64_t anonymous = count_sum(resident - mapped, seen.swapped_bytes);
    uint64_t shared_heap =
        count_min(count_or_zero(at_peak ? row->peak_shared_bytes : row->shared_bytes), heap);
    uint64_t beyond_heap = count_difference(anonymous, heap - shared_heap);
    uint64_t freed = count_min(beyond_heap, count_or_zero(count_difference(row->peak_bytes, heap)));

    return (struct ais_balance){
        at_peak,
        resident,
        heap,
        count_sum(count_difference(heap - shared_heap, anonymous),
                  count_difference(shared_heap, seen.shared_bytes)),
        count_or_zero(seen.swapped_bytes),
        count_or_zero(seen.file_bytes),
        count_or_zero(count_difference(seen.shared_bytes, shared_heap)),
        freed,
        beyond_heap - freed,
    };
}

void memory_seal(struct ais_profile *profile)
{
    struct ais_totals *totals = &profile->totals;
    bool lacks_allocations = false;

    totals->live_bytes = totals->peak_bytes = AIS_UNKNOWN;
    totals->allocated_bytes = totals->tree_peak_bytes = AIS_UNKNOWN;
    for (ais_id id = ais_profile_count(profile, AIS_MEMORY); id; id--) {
        struct ais_memory *row = profile_edit(profile, AIS_MEMORY, id);

        row->balance = balance_of(row, ais_profile_row(profile, AIS_PROCESSES, row->process));
        count_add(&totals->live_bytes,
                  count_difference(row->live_bytes, count_or_zero(row->inherited_bytes)));
        count_add(&totals->allocated_bytes, row->allocated_bytes);
        raise_to(&totals->peak_bytes, row->peak_bytes);
        raise_to(&totals->tree_peak_bytes, row->tree_peak_bytes);
        lacks_allocations |= row->live_bytes != AIS_UNKNOWN && row->allocated_bytes == AIS_UNKNOWN;
    }
    if (lacks_allocations)
        totals->allocated_bytes = AIS_UNKNOWN;
    /* The kernel's peak of one process is exact, and the tree's is only of the looks at it. */
    if (totals->tree_peak_bytes != AIS_UNKNOWN || ais_profile_count(profile, AIS_PROCESSES) == 1)
        raise_to(&totals->tree_peak_bytes, totals->usage.peak_resident_bytes);
}

bool profile_has_heap(const struct ais_profile *profile)
{
    return profile->totals.live_bytes != AIS_UNKNOWN;
}

static int compare_points(const struct ais_memory_point *a, const struct ais_memory_point *b)
{
    return compare_numbers(a->process, b->process)
               ?: compare_numbers(a->stack, b->stack) ?: compare_numbers(a->time_ns, b->time_ns);
}

static int in_order(const void *left, const void *right)
{
    return compare_points(*(const struct ais_memory_point *const *)left,
                          *(const struct ais_memory_point *const *)right);
}

/* The first point that is not before `key`. */
static const struct ais_memory_point **search(struct memory_series within,
                                              struct ais_memory_point key)
{
    while (within.first < within.end) {
        const struct ais_memory_point **middle = within.first + (within.end - within.first) / 2;

        if (compare_points(*middle, &key) < 0)
            within.first = middle + 1;
        else
            within.end = middle;
    }
    return within.first;
}

static struct memory_series series_of(const struct memory_history *history, ais_id process,
                                      ais_id first_stack, ais_id end_stack)
{
    struct memory_series all = {history->points, history->points + history->count};

    return (struct memory_series){search(all, (struct ais_memory_point){process, first_stack}),
                                  search(all, (struct ais_memory_point){process, end_stack})};
}

static struct memory_series stack_series(const struct memory_history *history, ais_id process,
                                         ais_id stack)
{
    return series_of(history, process, stack, stack ? stack + 1 : 0); /* none for no stack */
}

struct memory_series memory_kernel_series(const struct memory_history *history, ais_id process)
{
    return series_of(history, process, 0, 1);
}

struct memory_series memory_heap_series(const struct memory_history *history, ais_id process)
{
    return stack_series(history, process, history->other_stacks);
}

static uint64_t level_of(const struct ais_memory_point *point)
{
    return count_or_zero(point->stack ? point->live_bytes : point->anonymous_bytes);
}

/* On the straight line between the points around that instant. */
static uint64_t level_at(struct memory_series series, uint64_t time_ns)
{
    const struct ais_memory_point *first = *series.first;
    const struct ais_memory_point **next =
        search(series, (struct ais_memory_point){first->process, first->stack, time_ns});

    if (next == series.first || next == series.end)
        return level_of(next == series.end ? next[-1] : first);

    uint64_t span_ns = next[0]->time_ns - next[-1]->time_ns;

    return count_sum(count_scaled(level_of(next[-1]), next[0]->time_ns - time_ns, span_ns),
                     count_scaled(level_of(next[0]), time_ns - next[-1]->time_ns, span_ns));
}

uint64_t memory_anonymous_at(struct memory_series series, uint64_t time_ns)
{
    return level_at(series, time_ns);
}

uint64_t memory_heap_at(const struct memory_history *history, ais_id process, uint64_t time_ns)
{
    struct memory_series rest = series_of(history, process, 1, UINT32_MAX);
    uint64_t sum = AIS_UNKNOWN;

    while (rest.first < rest.end) {
        struct memory_series one = stack_series(history, process, (*rest.first)->stack);

        count_add(&sum, level_at(one, time_ns));
        rest.first = one.end;
    }
    return sum;
}

static uint64_t most_held(const struct ais_sample *sample)
{
    uint64_t live = count_or_zero(sample->live_bytes), peak = count_or_zero(sample->peak_bytes);

    return live > peak ? live : peak;
}

uint64_t memory_held_at(const struct memory_history *history, const struct ais_sample *sample,
                        uint64_t time_ns)
{
    struct memory_series own = stack_series(history, sample->process, sample->stack);
    struct memory_series others = stack_series(history, sample->process, history->other_stacks);

    if (sample->op || sample->cause)
        return 0;
    if (own.first < own.end)
        return level_at(own, time_ns);
    if (others.first == others.end)
        return AIS_UNKNOWN;
    return count_scaled(level_at(others, time_ns), most_held(sample),
                        history->other_bytes[sample->process]);
}

static bool ends_in_marker(const struct ais_profile *profile, ais_id stack, const char *name)
{
    const struct ais_frame *frame = ais_profile_row(profile, AIS_FRAMES, stack);
    const struct ais_function *function =
        frame ? location_function(profile, frame->location) : NULL;

    return function && function->kind == AIS_FRAME_MARKER && strcmp(function->name, name) == 0;
}

bool stack_is_python_arenas(const struct ais_profile *profile, ais_id stack)
{
    return ends_in_marker(profile, stack, MARKER_PYTHON_ARENAS);
}

bool memory_history_open(struct memory_history *history, const struct ais_profile *profile)
{
    size_t count = ais_profile_count(profile, AIS_MEMORY_POINTS);

    *history = (struct memory_history){
        profile,
        calloc(count + 1, sizeof(void *)),
        count,
        .other_bytes =
            calloc((size_t)ais_profile_count(profile, AIS_PROCESSES) + 1, sizeof(uint64_t)),
    };
    if (!history->points || !history->other_bytes)
        return false;
    for (size_t i = 0; i < count; i++) {
        history->points[i] = ais_profile_row(profile, AIS_MEMORY_POINTS, (ais_id)i + 1);
        if (!history->other_stacks &&
            ends_in_marker(profile, history->points[i]->stack, MARKER_OTHER_STACKS))
            history->other_stacks = history->points[i]->stack;
    }
    qsort(history->points, count, sizeof(void *), in_order);
    for (ais_id id = count ? ais_profile_count(profile, AIS_SAMPLES) : 0; id; id--) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);

        if (!most_held(sample))
            continue;

        struct memory_series own = stack_series(history, sample->process, sample->stack);

        if (own.first == own.end)
            count_add(&history->other_bytes[sample->process], most_held(sample));
    }
    return true;
}

void memory_history_close(struct memory_history *history)
{
    free(history->points);
    free(history->other_bytes);
}
