#include "sampling/holders.h"

#include "platform/clock.h"
#include "platform/token_bucket.h"
#include "sampling/part.h"

enum {
    MOST_WAITERS = 4096,
    WORD_BITS = 64,
    /* Of one pass over the waiters. */
    MOST_LOCKS = 8,
};

/* Each has a cache line, so that a wait writes to nothing that other threads write to. */
struct waiter {
    _Alignas(64) uintptr_t lock; /* 0 between waits */
    holder_lookup *lookup;
    rprof_ref object;
    struct rprof_writer *slot;
};

static const struct token_bucket refresh_bucket = {.interval_ns = 1000 * 1000, .burst = 16};

static BULK struct waiter waiters[MOST_WAITERS];
static uint32_t waiter_count;
/* A bit for each that may be waiting. It is cleared by whoever finds that it is not. */
static uint64_t listed[MOST_WAITERS / WORD_BITS];

static uint32_t count_waiters(void)
{
    uint32_t count = rprof_load(&waiter_count);

    return count < MOST_WAITERS ? count : MOST_WAITERS;
}

void holders_process_starts(void)
{
    for (uint32_t i = 0; i < count_waiters(); i += WORD_BITS)
        listed[i / WORD_BITS] = 0;
    waiter_count = 0;
}

static void list(size_t number)
{
    uint64_t *word = &listed[number / WORD_BITS], bit = UINT64_C(1) << number % WORD_BITS;

    if (!(rprof_load(word) & bit))
        __atomic_fetch_or(word, bit, __ATOMIC_SEQ_CST);
}

static struct sampling_part *own_part(void)
{
    return this_thread.writer ? sampling_part(this_thread.writer) : NULL;
}

static COLD struct waiter *enrol(void)
{
    if (count_waiters() == MOST_WAITERS)
        return NULL;

    uint32_t number = __atomic_fetch_add(&waiter_count, 1, __ATOMIC_RELAXED);

    if (number >= MOST_WAITERS)
        return NULL;
    waiters[number] = (struct waiter){.slot = this_thread.writer->slot};
    return &waiters[number];
}

void holders_await(uintptr_t lock, holder_lookup *lookup, rprof_ref object, uint32_t holder)
{
    struct sampling_part *part = own_part();

    if (!part)
        return;
    rprof_store(&this_thread.writer->slot->call_holder, rprof_holder(object, holder));
    if (!lookup || (!part->waiter && !(part->waiter = enrol())))
        return;
    waits_reserve_room();
    rprof_store(&part->waiter->lookup, lookup);
    rprof_store(&part->waiter->object, object);
    rprof_release(&part->waiter->lock, lock);
    list(part->waiter - waiters);
}

void holders_stop_waiting(void)
{
    struct sampling_part *part = own_part();

    if (part && part->waiter)
        rprof_store(&part->waiter->lock, 0);
}

/* The first from `*number` on that is waiting, as a copy. */
static bool next_waiter(size_t *number, struct waiter *copy)
{
    for (uint32_t count = count_waiters(); *number < count; ++*number) {
        uint64_t *word = &listed[*number / WORD_BITS];
        uint64_t bits = rprof_acquire(word) >> *number % WORD_BITS;

        if (!bits) {
            *number |= WORD_BITS - 1;
            continue;
        }
        *number += __builtin_ctzll(bits);

        const struct waiter *waiter = &waiters[*number];

        if (!rprof_load(&waiter->lock))
            __atomic_fetch_and(word, ~(UINT64_C(1) << *number % WORD_BITS), __ATOMIC_SEQ_CST);
        if (!(copy->lock = rprof_acquire(&waiter->lock)))
            continue;
        list((*number)++);
        copy->lookup = rprof_load(&waiter->lookup);
        copy->object = rprof_load(&waiter->object);
        copy->slot = waiter->slot;
        return true;
    }
    return false;
}

/* The locks that one pass has met. */
struct locks {
    unsigned count;
    struct lock {
        uintptr_t address;
        uint64_t value;
        rprof_ref object;
    } locks[MOST_LOCKS];
};

/* A new one has no object yet. NULL if there are too many. */
static struct lock *lock_among(struct locks *met, uintptr_t address)
{
    for (unsigned i = 0; i < met->count; i++) {
        if (met->locks[i].address == address)
            return &met->locks[i];
    }
    if (met->count == MOST_LOCKS)
        return NULL;
    met->locks[met->count] = (struct lock){address};
    return &met->locks[met->count++];
}

void holders_refresh(void)
{
    struct locks met = {0};
    struct waiter waiter;

    for (size_t number = 0; next_waiter(&number, &waiter);) {
        struct lock *lock = lock_among(&met, waiter.lock);

        if (!lock)
            continue;
        if (!lock->object)
            *lock = (struct lock){waiter.lock, waiter.lookup(waiter.lock), waiter.object};
        rprof_store(&waiter.slot->call_holder, rprof_holder(waiter.object, (uint32_t)lock->value));
    }
}

void holders_refresh_if_due(void)
{
    struct sampling_part *part = rprof_load(&waiter_count) ? own_part() : NULL;

    if (part && token_bucket_take(&part->refresh_budget_ns, refresh_bucket, clock_now()))
        holders_refresh();
}

void holders_blame(struct writer *writer, struct sample sample, uint64_t since_ns, uintptr_t spared)
{
    struct locks held = {0};
    struct waiter waiter;

    for (size_t number = 0; next_waiter(&number, &waiter);) {
        uint64_t start_ns = rprof_load(&waiter.slot->call_start_ns);
        struct lock *lock;

        if (!start_ns || rprof_load(&waiter.slot->call_file) != waiter.object ||
            waiter.lock == spared || waiter.slot == this_thread.writer->slot ||
            rprof_load(&waiter.slot->call_holder) != rprof_holder(waiter.object, this_thread.tid) ||
            !(lock = lock_among(&held, waiter.lock)))
            continue;
        lock->object = waiter.object;
        lock->value += since_ns && start_ns > since_ns ? clock_between(start_ns, sample.end_ns)
                                                       : sample.weight;
    }
    for (const struct lock *lock = held.locks; lock < held.locks + held.count; lock++)
        sample_record(
            writer,
            (struct sample){
                RPROF_SAMPLE_HOLD, sample.stack, lock->object, .count = 1, .weight = lock->value,
                .end_ns = sample.end_ns, .cause = sample_cause(&sample),
                .length_ns = lock->value < sample.length_ns ? lock->value : sample.length_ns});
}
