#include "memory/holdings.h"

#include "platform/clock.h"

static struct {
    rprof_ref heap;
    rprof_ref stackless[RPROF_MEMORY_INHERITED + 1]; /* by source */
    uint32_t count;
} published;

/* Returns the one that is there, which is `ref` unless another thread was faster. */
static rprof_ref settle(rprof_ref *place, rprof_ref ref)
{
    rprof_ref found = 0;

    return __atomic_compare_exchange_n(place, &found, ref, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE)
               ? ref
               : found;
}

static rprof_ref heap_record(void)
{
    rprof_ref ref = rprof_acquire(&published.heap);
    struct rprof_heap *fresh =
        ref ? NULL : segment_records(RPROF_HEAPS, sizeof(*fresh), 1, NEED_SUMMARY);

    if (!fresh)
        return ref;
    rprof_store(&fresh->start_ns, clock_now());
    ref = settle(&published.heap, segment_ref(fresh));
    rprof_release(&((struct rprof_heap *)segment_at(ref))->image,
                  rprof_load(&segment.process->image));
    return ref;
}

static rprof_ref stackless_holding(enum rprof_memory_source source)
{
    rprof_ref known = rprof_acquire(&published.stackless[source]), heap = heap_record();
    struct rprof_chunk *chunk =
        known || !heap
            ? NULL
            : segment_chunk(RPROF_HOLDINGS, 0, sizeof(struct rprof_holding), 1, NEED_SUMMARY);

    if (!chunk)
        return known;

    struct rprof_holding *holding = chunk_record(chunk, 0);

    *holding = (struct rprof_holding){.heap = heap, .source = source};
    rprof_release(&chunk->count, 1);
    return settle(&published.stackless[source], segment_ref(holding));
}

static bool holding_matches(rprof_ref ref, const void *key)
{
    const struct rprof_holding *holding = segment_at(ref), *wanted = key;

    return holding->stack == wanted->stack && holding->source == wanted->source;
}

static rprof_ref own_holding(struct writer *writer, rprof_ref stack,
                             enum rprof_memory_source source)
{
    struct index *index = writer_part(writer, PART_MEMORY, sizeof(*index));
    struct rprof_holding key = {.heap = heap_record(), .stack = stack, .source = source};
    uint32_t hash = hash_word(stack);

    if (!index || !key.heap)
        return 0;

    const struct index_entry *known = index_find(index, hash, holding_matches, &key);

    if (known)
        return known->ref;

    struct rprof_holding *holding = writer_append(writer, RPROF_HOLDINGS, 0, sizeof(key), NEED_ROW);

    if (!holding)
        return 0;
    *holding = key;

    rprof_ref ref = writer_publish(writer, RPROF_HOLDINGS);

    index_insert(index, hash, ref);
    rprof_add_shared(&published.count, 1);
    return ref;
}

rprof_ref holding_for(struct writer *writer, rprof_ref stack, enum rprof_memory_source source)
{
    return (writer && stack ? own_holding(writer, stack, source) : 0) ?: stackless_holding(source);
}

rprof_ref holding_inherited(void)
{
    return published.stackless[RPROF_MEMORY_INHERITED];
}

uint32_t holdings_count(void)
{
    return rprof_load(&published.count);
}

/* NULL if it has none, and needs none or finds no room. */
static struct rprof_history *history_of(struct rprof_holding *holding, bool needed)
{
    rprof_ref ref = rprof_acquire(&holding->history);

    if (!ref && needed) {
        void *fresh =
            segment_records(RPROF_HISTORIES, sizeof(struct rprof_history), 1, NEED_DETAIL);

        ref = settle(&holding->history, fresh ? segment_ref(fresh) : RPROF_HISTORY_LOST);
    }
    return ref > RPROF_HISTORY_LOST ? segment_at(ref) : NULL;
}

static void save_for_marks(struct rprof_holding *holding, uint32_t mark)
{
    uint64_t kibibytes = rprof_acquire(&holding->live_bytes) / 1024;
    uint32_t saved = rprof_acquire(&holding->mark);

    if (saved >= mark)
        return;

    struct rprof_history *history = history_of(holding, kibibytes > 0);

    for (uint32_t i = 0; history && i < mark - saved && i < RPROF_HISTORY_MARKS; i++)
        rprof_store(&history->kibibytes[(mark - i) % RPROF_HISTORY_MARKS],
                    kibibytes < UINT32_MAX ? (uint32_t)kibibytes : UINT32_MAX);
    rprof_release(&holding->mark, mark);
}

static void save_for_peak(struct rprof_holding *holding, uint32_t peak_number)
{
    uint64_t live_bytes = rprof_acquire(&holding->live_bytes);

    if (rprof_acquire(&holding->peak_number) >= peak_number)
        return;
    rprof_store(&holding->peak_bytes, live_bytes);
    rprof_release(&holding->peak_number, peak_number);
}

static void raise_peak(struct rprof_heap *heap, uint64_t live_bytes, uint64_t now_ns)
{
    uint64_t peak_bytes = rprof_load(&heap->peak_bytes);

    do {
        if (live_bytes <= peak_bytes)
            return;
    } while (!__atomic_compare_exchange_n(&heap->peak_bytes, &peak_bytes, live_bytes, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    rprof_add_shared(&heap->peak_number, 1);
    rprof_store(&heap->peak_ns, now_ns);
}

static void change(struct rprof_holding *holding, int64_t bytes)
{
    struct rprof_heap *heap = segment_at(holding->heap);
    uint64_t now_ns = clock_now();

    save_for_marks(holding, rprof_mark_before(clock_between(heap->start_ns, now_ns)));
    save_for_peak(holding, rprof_load(&heap->peak_number));
    __atomic_fetch_add(&holding->live_bytes, bytes, __ATOMIC_RELEASE);

    uint64_t live_bytes = __atomic_add_fetch(&heap->live_bytes, bytes, __ATOMIC_RELAXED);

    if (bytes > 0)
        raise_peak(heap, live_bytes, now_ns);
}

void holding_add(rprof_ref ref, uint64_t weight)
{
    struct rprof_holding *holding = segment_at(ref);

    rprof_add_shared(&holding->samples, 1);
    rprof_add_shared(&holding->allocated_bytes, weight);
    change(holding, (int64_t)weight);
}

void holding_subtract(rprof_ref ref, uint64_t weight)
{
    if (ref)
        change(segment_at(ref), -(int64_t)weight);
}

void holdings_process_forked(uint64_t inherited_bytes)
{
    if (published.heap)
        published = (__typeof__(published)){0};
    if (inherited_bytes && stackless_holding(RPROF_MEMORY_INHERITED))
        change(segment_at(holding_inherited()), (int64_t)inherited_bytes);
}
