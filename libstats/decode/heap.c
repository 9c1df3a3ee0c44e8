/* The sampled heap: what each stack holds and held, and the larger ones' histories. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/counts.h"
#include "decode/parts.h"
#include "decode/samples.h"
#include "profile/memory.h"
#include "profile/samples.h"
#include "rprof/memory.h"

/* These keep the timeline of a build's thousand compilers small. */
enum {
    LEAST_CHARTED_BYTES = 4 << 20, /* of a heap's peak */
    CHARTED_PARTS = 32,            /* a stack has points if it ever held one such part of that */
    LEAST_SPACING_NS = 50 * 1000 * 1000,
    MOST_INSTANTS = RPROF_HISTORY_MARKS + 2,
};

enum {
    NOTABLE_ARENA_BYTES = 64 << 20,
};

struct holding {
    ais_id stack;
    struct rprof_holding record;
};

struct heaps {
    struct decoder *decoder;
    struct ais_memory *row;
    bool has_left;     /* for a program in which no agent has started */
    rprof_ref current; /* 0 if the latest image has none */
    struct rprof_heap now;
    rprof_ref largest; /* 0 if an earlier segment of the process had a larger */
    struct rprof_heap at_peak;
    struct holding *holdings; /* of the current heap */
    size_t count;
    uint64_t arena_bytes; /* of the largest heap's peak */
};

static bool has_gap(const struct snapshot *snapshot, const char *id)
{
    struct rprof_gap gap;

    for (struct cursor at = {0}; snapshot_next(snapshot, RPROF_GAPS, &at, &gap, sizeof(gap));)
        if (gap.count && strcmp(snapshot_text(snapshot, gap.id), id) == 0)
            return true;
    return false;
}

static void forget_earlier_peak(struct decoder *decoder)
{
    for (ais_id id = ais_profile_count(decoder->profile, AIS_SAMPLES); id; id--) {
        struct ais_sample *sample = profile_edit(decoder->profile, AIS_SAMPLES, id);

        if (sample->process == decoder->process)
            sample->peak_bytes = 0;
    }
}

static void find_heaps(struct heaps *heaps)
{
    const struct snapshot *snapshot = heaps->decoder->snapshot;
    uint64_t earlier_peak = count_or_zero(heaps->row->peak_bytes);
    struct rprof_process process;
    struct rprof_heap heap;

    heaps->row->peak_bytes = earlier_peak;
    snapshot_next(snapshot, RPROF_PROCESS, &(struct cursor){0}, &process, sizeof(process));
    heaps->has_left = process.state == RPROF_EXECUTING;
    for (struct cursor at = {0}; snapshot_next(snapshot, RPROF_HEAPS, &at, &heap, sizeof(heap));) {
        if (heap.image && heap.image == process.image && !heaps->has_left) {
            heaps->current = at.ref;
            heaps->now = heap;
        }
        if (heap.image && count_or_zero(heap.peak_bytes) > heaps->row->peak_bytes) {
            heaps->largest = at.ref;
            heaps->at_peak = heap;
            heaps->row->peak_bytes = heap.peak_bytes;
            heaps->row->peak_ns = snapshot_instant(snapshot, heap.peak_ns);
        }
    }
    /* In a row that stands for many processes, only sums mean anything. */
    if (heaps->decoder->owner->shared_key)
        heaps->current = heaps->largest = 0;
    if (heaps->largest && earlier_peak)
        forget_earlier_peak(heaps->decoder);
}

/* The interpreter's own frames are left out, so a mapping that a script made is the interpreter's.
 */
static ais_id stack_of(struct decoder *decoder, const struct rprof_holding *record)
{
    ais_id stack = sampling_stack(decoder, record->stack);
    const struct ais_frame *frame = ais_profile_row(decoder->profile, AIS_FRAMES, stack);
    const struct ais_function *function =
        frame ? location_function(decoder->profile, frame->location) : NULL;

    if (record->source == RPROF_MEMORY_MAPPED && function &&
        function->kind == AIS_FRAME_INTERPRETER)
        return symbolizer_push_marker(decoder->profile, stack, MARKER_PYTHON_ARENAS);
    return stack ?: symbolizer_push_marker(decoder->profile, 0, "[unknown]");
}

static void add_holding(struct heaps *heaps, const struct rprof_holding *record)
{
    struct decoder *decoder = heaps->decoder;
    struct ais_profile *profile = decoder->profile;
    bool is_current = record->heap == heaps->current;
    uint64_t live_bytes = is_current ? count_or_zero(record->live_bytes) : 0;

    count_add(&heaps->row->live_bytes, live_bytes);
    if (record->source == RPROF_MEMORY_INHERITED) {
        count_add(&heaps->row->inherited_bytes, live_bytes);
        return;
    }
    if (record->source == RPROF_MEMORY_SHARED)
        count_add(&heaps->row->shared_bytes, live_bytes);
    if (record->source == RPROF_MEMORY_SHARED && record->heap == heaps->largest)
        count_add(&heaps->row->peak_shared_bytes, rprof_held_at_peak(&heaps->at_peak, record));
    count_add(&heaps->row->allocated_bytes, record->allocated_bytes);
    if (!decoder->symbolizer)
        return;

    struct ais_sample key = {.process = decoder->process, .stack = stack_of(decoder, record)};
    struct ais_sample *sample =
        profile_edit(profile, AIS_SAMPLES, profile_intern(profile, AIS_SAMPLES, &key));

    weight_add(sample, IN_SAMPLE, SAMPLE_LIVE, live_bytes);
    weight_add(sample, IN_SAMPLE, SAMPLE_ALLOCATED, record->allocated_bytes);
    if (record->heap == heaps->largest)
        weight_add(sample, IN_SAMPLE, SAMPLE_PEAK, rprof_held_at_peak(&heaps->at_peak, record));
    if (record->heap == heaps->largest && stack_is_python_arenas(profile, key.stack))
        count_add(&heaps->arena_bytes, rprof_held_at_peak(&heaps->at_peak, record));
    sample->growth_bytes = (int64_t)sample->live_bytes;
    if (!is_current || heaps->now.peak_bytes < LEAST_CHARTED_BYTES)
        return;
    if (array_grow(&heaps->holdings, heaps->count, sizeof(*heaps->holdings)))
        heaps->holdings[heaps->count++] = (struct holding){key.stack, *record};
    else
        profile_out_of_memory(profile);
}

/* The heap's start, some of the marks, and the end. */
struct instants {
    unsigned count;
    uint32_t marks[MOST_INSTANTS];
    uint64_t times_ns[MOST_INSTANTS];
};

static struct instants choose_instants(const struct heaps *heaps)
{
    uint64_t start_ns = heaps->now.start_ns, end_ns = heaps->decoder->end_ns;
    uint32_t last = rprof_mark_before(time_between(start_ns, end_ns));
    struct instants instants = {1, .times_ns = {start_ns}};

    /* The oldest may have been overwritten since the clock was read. */
    for (uint32_t mark = last + 2 > RPROF_HISTORY_MARKS ? last + 2 - RPROF_HISTORY_MARKS : 0;
         mark <= last; mark++) {
        uint64_t time_ns = start_ns + rprof_mark_ns(mark);

        if (time_between(instants.times_ns[instants.count - 1], time_ns) >= LEAST_SPACING_NS &&
            time_ns < end_ns) {
            instants.marks[instants.count] = mark;
            instants.times_ns[instants.count++] = time_ns;
        }
    }
    instants.marks[instants.count] = UINT32_MAX;
    instants.times_ns[instants.count++] = end_ns;
    return instants;
}

static void add_levels(const struct heaps *heaps, const struct instants *instants,
                       const struct rprof_holding *holding, uint64_t *levels)
{
    struct rprof_history history;
    bool has_history = snapshot_get(heaps->decoder->snapshot, RPROF_HISTORIES, holding->history,
                                    &history, sizeof(history));

    /* One whose history is lost is drawn flat, so that it does not seem to grow. */
    for (unsigned i = 1; i < instants->count; i++)
        count_add(&levels[i], holding->history && !has_history
                                  ? holding->live_bytes
                                  : rprof_held_at_mark(holding, has_history ? &history : NULL,
                                                       instants->marks[i]));
}

static void add_points(const struct heaps *heaps, const struct instants *instants, ais_id stack,
                       const uint64_t *levels)
{
    const struct decoder *decoder = heaps->decoder;

    for (unsigned i = 0; i < instants->count; i++)
        profile_add(
            decoder->profile, AIS_MEMORY_POINTS,
            &(struct ais_memory_point){decoder->process, stack,
                                       snapshot_instant(decoder->snapshot, instants->times_ns[i]),
                                       .live_bytes = levels[i], AIS_UNKNOWN, AIS_UNKNOWN});
}

static int by_stack(const void *left, const void *right)
{
    return compare_numbers(((const struct holding *)left)->stack,
                           ((const struct holding *)right)->stack);
}

static void add_histories(struct heaps *heaps)
{
    struct instants instants = choose_instants(heaps);
    uint64_t scale =
        memory_scale(heaps->decoder->profile, heaps->decoder->process, heaps->now.peak_bytes);
    uint64_t others[MOST_INSTANTS] = {0};
    const struct holding *at = heaps->holdings, *end = at + heaps->count;

    if (instants.count < 3)
        return;
    qsort(heaps->holdings, heaps->count, sizeof(*at), by_stack);
    while (at < end) {
        uint64_t levels[MOST_INSTANTS] = {0};
        ais_id stack = at->stack;
        bool is_large = false;

        for (; at < end && at->stack == stack; at++)
            add_levels(heaps, &instants, &at->record, levels);
        for (unsigned i = 0; i < instants.count; i++)
            is_large |= levels[i] >= scale / CHARTED_PARTS;
        if (is_large)
            add_points(heaps, &instants, stack, levels);
        for (unsigned i = 0; !is_large && i < instants.count; i++)
            count_add(&others[i], levels[i]);
    }
    add_points(heaps, &instants,
               symbolizer_push_marker(heaps->decoder->profile, 0, MARKER_OTHER_STACKS), others);
}

void decode_heap(struct decoder *decoder)
{
    const struct snapshot *snapshot = decoder->snapshot;
    struct rprof_holding holding;

    if (snapshot_header(snapshot)->minor < RPROF_MINOR_WITH_HEAP || has_gap(snapshot, "memory-off"))
        return;

    struct heaps heaps = {decoder, memory_edit(decoder->profile, decoder->process)};

    heaps.row->live_bytes = heaps.row->inherited_bytes = heaps.row->shared_bytes = 0;
    heaps.row->own_allocator = has_gap(snapshot, "memory-own-allocator");
    count_add(&heaps.row->allocated_bytes, 0);
    find_heaps(&heaps);
    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_HOLDINGS, &at, &holding, sizeof(holding));)
        if (holding.heap)
            add_holding(&heaps, &holding);
    if (heaps.count)
        add_histories(&heaps);
    if (heaps.arena_bytes >= NOTABLE_ARENA_BYTES &&
        heaps.arena_bytes >=
            memory_scale(decoder->profile, decoder->process, heaps.row->peak_bytes) / 2)
        profile_gap(
            decoder->profile, "memory-by-arena", 1,
            "Python's small objects are counted by the arena, on the line that needed a new "
            "one, which may not be the line that keeps them; set PYTHONMALLOC=malloc to "
            "have each one counted");
    if (heaps.has_left)
        heaps.row->live_bytes = AIS_UNKNOWN;
    free(heaps.holdings);
}
