#include "sampling/device.h"

#include "platform/clock.h"
#include "publish/gaps.h"
#include "rprof/interval.h"

enum {
    SMALLEST_RING = 64,
};

static struct gap no_ring = {
    "no-sample-ring",
    "the segment had no room for a ring of samples, so users of the sampling service lost every "
    "record; give the segment more room",
};

/* An earlier image's record keeps its users, their request and their place in the ring. */
static struct rprof_device *earlier_record(uint32_t number)
{
    for (struct rprof_chunk *chunk = NULL; (chunk = segment_next_chunk(chunk));) {
        if (chunk->type != RPROF_DEVICES || !rprof_acquire(&chunk->count))
            continue;

        struct rprof_device *record = chunk_record(chunk, 0);

        if (rprof_acquire(&record->kind) && record->number == number)
            return record;
    }
    return NULL;
}

bool device_publish(struct device *device, enum rprof_device_kind kind, rprof_ref name)
{
    struct rprof_device *record = earlier_record(device->number);

    if (!record && !(record = segment_records(RPROF_DEVICES, sizeof(*record), 1, NEED_SUMMARY)))
        return false;
    device->record = record;
    device_update_offers(device);
    record->number = device->number;
    rprof_store(&record->name, name);
    rprof_release(&record->kind, kind);
    return true;
}

void device_update_offers(struct device *device)
{
    rprof_copy_words(device->record->offers, device->offers, sizeof(device->offers));
}

static void make_ring(struct device *device)
{
    struct rprof_device *record = device->record;

    if (__atomic_exchange_n(&device->ring_claimed, true, __ATOMIC_RELAXED))
        return;
    for (uint32_t slots = device->ring_slots; slots >= SMALLEST_RING; slots /= 4) {
        void *ring = segment_records(RPROF_RING_SLOTS, sizeof(struct rprof_ring_slot), slots,
                                     slots / 4 >= SMALLEST_RING ? NEED_DETAIL : NEED_SUMMARY);

        if (ring) {
            rprof_store(&record->ring_slots, slots);
            rprof_release(&record->ring, segment_ref(ring));
            return;
        }
    }
    rprof_store(&device->ring_refused, true);
    gap_add(&no_ring, 1);
}

/* The users' clocks may be in another time namespace, so the lease is timed here. */
static bool lease_holds(struct device *device, uint64_t now_ns)
{
    uint32_t heartbeat = rprof_load(&device->record->request.heartbeat);

    if (heartbeat != rprof_acquire(&device->heartbeat)) {
        rprof_store(&device->heartbeat_ns, now_ns);
        rprof_release(&device->heartbeat, heartbeat);
    }
    return clock_between(rprof_load(&device->heartbeat_ns), now_ns) < RPROF_LEASE_MS * 1000000ULL;
}

struct device_request device_requested(struct device *device, uint64_t now_ns)
{
    const struct rprof_request *request = &device->record->request;
    struct device_request wish = {device->standing, rprof_acquire(&request->generation)};
    struct rprof_configuration asked;

    if (likely(!rprof_load(&request->started)))
        return wish;
    if (rprof_load(&request->streaming) && !rprof_load(&device->record->ring))
        make_ring(device);
    if (!lease_holds(device, now_ns))
        return wish;
    rprof_copy_words(&asked, &request->configuration, sizeof(asked));
    for (unsigned i = 0; i < RPROF_MAX_OFFERS; i++) {
        if (rprof_offer_covers(&device->offers[i], &asked))
            wish.configuration = asked;
    }
    return wish;
}

void device_acknowledge(struct device *device, const struct device_request *wish,
                        struct rprof_configuration in_effect, rprof_ref note)
{
    rprof_copy_words(&device->record->in_effect, &in_effect, sizeof(in_effect));
    rprof_store(&device->record->note, note);
    rprof_release(&device->record->acknowledged, wish->generation);
}

bool device_is_streaming(const struct device *device)
{
    return rprof_load(&device->record->request.streaming);
}

void device_stream(struct device *device, const struct rprof_record *record)
{
    struct rprof_device *published = device->record;

    if (!rprof_load(&published->ring))
        make_ring(device);

    rprof_ref ring = rprof_acquire(&published->ring);

    if (!ring) {
        /* While another thread is making the ring, the stream has yet to begin. */
        if (rprof_load(&device->ring_refused))
            device_drop(device, 1);
        return;
    }

    struct rprof_ring_slot *slots = segment_at(ring);
    uint64_t ticket = rprof_add_shared(&published->head, 1);

    rprof_ring_put(&slots[ticket & (published->ring_slots - 1)], ticket, record);
}

void device_drop(struct device *device, uint64_t count)
{
    rprof_add_shared(&device->record->dropped, count);
}
