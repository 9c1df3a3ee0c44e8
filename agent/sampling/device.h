/*
 * The agent's side of the sampling service. The CPU is device 0, and each GPU is another. All of
 * this is lock-free and safe in a signal handler, on any thread.
 */
#pragma once

#include "publish/writer.h"
#include "rprof/ring.h"

/* Fill in the first four fields, and zero the rest, before device_publish(). */
struct device {
    uint32_t number;     /* the same in every image of the process; below RPROF_MAX_DEVICES */
    uint32_t ring_slots; /* a power of two; the ring is made when a user first wants it */
    struct rprof_offer offers[RPROF_MAX_OFFERS];
    struct rprof_configuration standing; /* while no user asks for another; may be none */

    struct rprof_device *record;
    uint32_t heartbeat;
    uint32_t ring_claimed;
    uint32_t ring_refused;
    uint64_t heartbeat_ns;
};

/* `name` comes from writer_text(). False if there is no room. */
bool device_publish(struct device *device, enum rprof_device_kind kind, rprof_ref name);

/* Republishes `offers`, as when another process has fixed the device's configuration. */
void device_update_offers(struct device *device);

struct device_request {
    struct rprof_configuration configuration; /* within the offers, or the standing one */
    uint32_t generation;
};

/* What the device should be doing now. It costs a few loads: ask at every tick or dispatch. */
struct device_request device_requested(struct device *device, uint64_t now_ns);

/* Tells the users what came of a wish. `note`, from writer_text() or 0, says why that differs. */
void device_acknowledge(struct device *device, const struct device_request *wish,
                        struct rprof_configuration in_effect, rprof_ref note);

/* Whether anyone may be reading the ring. If not, records need not be made. */
bool device_is_streaming(const struct device *device);
void device_stream(struct device *device, const struct rprof_record *record);
/* Counts samples that were lost before they could be streamed. */
void device_drop(struct device *device, uint64_t count);

static inline bool same_configuration(struct rprof_configuration a, struct rprof_configuration b)
{
    return a.method == b.method && a.unit == b.unit && a.interval == b.interval;
}
