/*
 * One log serves all threads, so that its size does not depend on their number. A hand goes round
 * its slots, and a new entry takes the first that is empty or below the floor. After each round the
 * floor is raised until a part of the slots is free again.
 */
#include "sampling/log.h"

#include "sampling/random.h"
#include "thread/thread.h"

enum {
    BLOCK_ENTRIES = 32,
    MOST_ENTRIES = 1 << 16,
    /* The log takes at most this part of the segment's cap, and of all the user's segments. */
    PARTS_OF_CAP = 16,
    PARTS_OF_SHARE = 64,
    BEING_WRITTEN = UINT8_MAX, /* as a level */
};

static struct sample_log {
    uint64_t hand;
    uint32_t capacity; /* 0 until there has been a sample */
    uint32_t floor;
    uint32_t block_count; /* none from here on is set */
} logged;

static BULK rprof_ref blocks[MOST_ENTRIES / BLOCK_ENTRIES];

static struct rprof_log_entry *slot_at(uint32_t position)
{
    rprof_ref block = rprof_acquire(&blocks[position / BLOCK_ENTRIES]);

    return block ? (struct rprof_log_entry *)segment_at(block) + position % BLOCK_ENTRIES : NULL;
}

static void raise_to(uint32_t *value, uint32_t least)
{
    uint32_t seen = rprof_load(value);

    while (seen < least && !__atomic_compare_exchange_n(value, &seen, least, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED))
        continue;
}

/* An exec may have ended a thread while it wrote an entry. */
static void adopt_block(struct rprof_log_entry *entries)
{
    blocks[logged.block_count++] = segment_ref(entries);
    for (struct rprof_log_entry *entry = entries; entry < entries + BLOCK_ENTRIES; entry++) {
        if (entry->check == rprof_log_check(entry))
            raise_to(&logged.floor, entry->floor);
        else
            entry->level = 0;
    }
}

void log_process_starts(bool forked)
{
    for (uint32_t i = 0; i < logged.block_count; i++)
        blocks[i] = 0;
    logged = (struct sample_log){.floor = 1};
    for (struct rprof_chunk *chunk = NULL; !forked && (chunk = segment_next_chunk(chunk));) {
        if (chunk->type == RPROF_LOG && chunk->count == BLOCK_ENTRIES &&
            logged.block_count < countof(blocks))
            adopt_block(chunk_record(chunk, 0));
    }
}

static uint32_t budget(void)
{
    uint64_t of_cap = segment.header->cap_bytes / PARTS_OF_CAP;
    uint64_t of_share = segment.share_bytes / PARTS_OF_SHARE;
    uint64_t entries = (of_cap < of_share ? of_cap : of_share) / sizeof(struct rprof_log_entry);

    if (entries >= MOST_ENTRIES)
        return MOST_ENTRIES;
    return entries < BLOCK_ENTRIES ? BLOCK_ENTRIES : entries / BLOCK_ENTRIES * BLOCK_ENTRIES;
}

/* Where there is no room, the log makes do with the blocks that it has. */
static bool add_block(uint32_t position, uint32_t capacity)
{
    uint32_t number = position / BLOCK_ENTRIES;
    void *entries = segment_records(RPROF_LOG, sizeof(struct rprof_log_entry), BLOCK_ENTRIES,
                                    position < capacity / 8 ? NEED_ROW : NEED_DETAIL);

    if (entries) {
        raise_to(&logged.block_count, number + 1);
        rprof_release(&blocks[number], segment_ref(entries));
    } else if (position) {
        rprof_store(&logged.capacity, position);
        rprof_store(&logged.hand, position);
    }
    return entries || position;
}

/* Threads that do this at once come to the same floor. */
static COLD void thin(uint32_t capacity)
{
    uint32_t counts[RPROF_LOG_LEVELS] = {0};

    for (uint32_t position = 0; position < capacity; position++) {
        const struct rprof_log_entry *slot = slot_at(position);
        unsigned level = slot ? rprof_load(&slot->level) : 0;

        if (level < RPROF_LOG_LEVELS)
            counts[level]++;
    }
    raise_to(&logged.floor, rprof_log_floor(counts, capacity / 8 * 7));
}

static bool claim(struct rprof_log_entry *slot)
{
    uint8_t level = rprof_load(&slot->level);

    return level < rprof_load(&logged.floor) &&
           __atomic_compare_exchange_n(&slot->level, &level, BEING_WRITTEN, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

static void set_capacity(void)
{
    if (!rprof_load(&logged.capacity))
        rprof_store(&logged.capacity, budget());
}

void log_reserve_room(struct writer *writer)
{
    set_capacity();

    uint32_t capacity = rprof_load(&logged.capacity);
    uint64_t next = (rprof_load(&logged.hand) + BLOCK_ENTRIES - 1) / BLOCK_ENTRIES * BLOCK_ENTRIES;

    if (next < capacity && !slot_at(next))
        add_block(next, capacity);
    writer_chunk(writer, RPROF_SLOW_CALLS, 0, sizeof(struct rprof_slow_call), 1, NEED_ROW);
}

/* NULL if an entry of this level is not kept. */
static struct rprof_log_entry *claim_slot(unsigned level)
{
    set_capacity();
    for (uint32_t tries = 0; tries < 2 * MOST_ENTRIES && level >= rprof_load(&logged.floor);
         tries++) {
        uint32_t capacity = rprof_load(&logged.capacity);
        uint64_t hand = rprof_add_shared(&logged.hand, 1);
        uint32_t position = hand % capacity;

        if (hand && !position)
            thin(capacity);
        if (position % BLOCK_ENTRIES == 0 && !slot_at(position) && !add_block(position, capacity)) {
            rprof_store(&logged.hand, 0);
            return NULL;
        }

        struct rprof_log_entry *slot = slot_at(position);

        if (slot && level >= rprof_load(&logged.floor) && claim(slot))
            return slot;
    }
    return NULL;
}

/* Moves along the ruler, which starts at random so that a thread's first samples get no favour. */
static unsigned level_of(uint64_t *ruler, const struct sample *sample)
{
    uint64_t from = *ruler ? *ruler : random_below(UINT32_MAX) << 16;

    *ruler = from + (sample->weight >> rprof_log_shift(sample->kind, sample->cause)) + 1;

    unsigned level = 64 - __builtin_clzll(from ^ *ruler);

    return level < RPROF_LOG_LEVELS ? level : RPROF_LOG_LEVELS - 1;
}

/* The last word holds an entry's level, and storing that gives up the claim. */
static void overwrite(void *place, const void *record)
{
    const size_t last = sizeof(struct rprof_log_entry) / sizeof(rprof_word) - 1;

    rprof_copy_words(place, record, last * sizeof(rprof_word));
    rprof_release((rprof_word *)place + last, ((const rprof_word *)record)[last]);
}

void log_sample(struct log_state *state, const struct sample *sample, rprof_ref record)
{
    unsigned level = level_of(&state->rulers[sample->kind], sample);
    struct rprof_log_entry *slot = claim_slot(level);

    if (!slot)
        return;

    struct rprof_log_entry entry = {
        .end_ns = sample->end_ns,
        .weight = sample->weight,
        .length_ns = sample->length_ns,
        .sample = record,
        .tid = this_thread.tid,
        .kind = sample->kind,
        .count = sample->count,
        .level = level,
        .floor = rprof_load(&logged.floor),
    };

    entry.check = rprof_log_check(&entry);
    overwrite(slot, &entry);
}

/* An unused place, or else that of the fastest. */
static struct rprof_slow_call **weakest_of(struct rprof_slow_call **calls)
{
    struct rprof_slow_call **weakest = calls;

    for (struct rprof_slow_call **call = calls; call < calls + SLOW_CALLS_OF_A_SORT; call++) {
        if (!*call)
            return call;
        if ((*call)->time_ns < (*weakest)->time_ns)
            weakest = call;
    }
    return weakest;
}

void log_slow_call(struct writer *writer, struct log_state *state, const struct sample *call)
{
    enum rprof_slow_sort sort =
        rprof_slow_sort(sample_cause(call), this_thread.tid == segment.header->owner.pid);

    if (sort == RPROF_SLOW_SORTS)
        return;

    struct rprof_slow_call **place = weakest_of(state->slowest[sort]);
    struct rprof_slow_call slow = {
        .start_ns = call->end_ns - call->length_ns,
        .time_ns = call->length_ns,
        .stack = call->stack,
        .object = call->object,
        .tid = this_thread.tid,
        .op = call->op,
        .cause = call->cause,
    };

    if (!*place && (*place = writer_append(writer, RPROF_SLOW_CALLS, 0, sizeof(slow), NEED_ROW)))
        writer_publish(writer, RPROF_SLOW_CALLS);
    if (!*place || (*place)->time_ns >= slow.time_ns)
        return;
    slow.check = rprof_log_check(&slow);
    overwrite(*place, &slow);
}
