#include "gpu/hsa/throttle.h"

#include <hsa/amd_hsa_queue.h>
#include <time.h>

#include "gpu/hsa/work.h"
#include "platform/clock.h"
#include "platform/kernel.h"

enum {
    /* The runtime keeps a slot free, may add two barriers, and may see a finished packet late. */
    SPARE_SLOTS = 4,
    PAUSE_NS = 50 * 1000,
    PATIENCE_NS = 100 * 1000 * 1000,
};

/* A queue that stands still may be waiting for this very thread, which must then go on. */
static bool may_squeeze_in(struct throttle *throttle, uint64_t packets, uint64_t index)
{
    const amd_queue_t *queue = (const amd_queue_t *)throttle->queue;

    if (packets + throttle->overflowed < throttle->queue->size)
        return true;
    if (index + 1 != queue->write_dispatch_id)
        return false;
    throttle->overflowed = true;
    return true;
}

void throttle_wait(struct throttle *throttle, struct gpu_lane *lane, uint64_t index, uint64_t count)
{
    static const struct timespec pause = {.tv_nsec = PAUSE_NS};
    uint64_t since_ns = 0;

    while (throttle->queue && lane->count &&
           lane->count + count + SPARE_SLOTS > throttle->queue->size) {
        if (!since_ns) {
            since_ns = clock_now();
        } else if (clock_between(since_ns, clock_now()) > PATIENCE_NS &&
                   may_squeeze_in(throttle, lane->count + count, index)) {
            return;
        } else {
            gpu_leave();
            kernel(SYS_nanosleep, &pause, NULL);
            gpu_enter();
        }
        work_collect();
    }
}
