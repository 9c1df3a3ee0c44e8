#include "gpu/hsa/stamps.h"

#include "platform/clock.h"
#include "platform/nanoseconds.h"

enum {
    CLOSE_ENOUGH_NS = 20 * 1000,
    ATTEMPTS = 8,
};

/* One instant on the runtime's clock and on the agent's. It is taken again every second. */
static struct {
    uint64_t ticks;
    uint64_t ns;
    uint64_t ticks_per_second;
} anchor;

static void set_anchor(void)
{
    uint64_t best_ns = UINT64_MAX;

    hsa.system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &anchor.ticks_per_second);
    for (unsigned attempt = 0; attempt < ATTEMPTS && best_ns > CLOSE_ENOUGH_NS; attempt++) {
        uint64_t ticks = 0, before_ns = clock_exact();

        hsa.system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &ticks);

        uint64_t took_ns = clock_exact() - before_ns;

        if (took_ns < best_ns) {
            best_ns = took_ns;
            anchor.ticks = ticks;
            anchor.ns = before_ns + took_ns / 2;
        }
    }
}

static uint64_t ticks_to_ns(uint64_t ticks)
{
    uint64_t rate = anchor.ticks_per_second ? anchor.ticks_per_second : SECOND_NS;

    return ticks / rate * SECOND_NS + ticks % rate * SECOND_NS / rate;
}

uint64_t stamp_instant(uint64_t ticks)
{
    if (!anchor.ns || clock_between(anchor.ns, clock_now()) > SECOND_NS)
        set_anchor();
    return ticks > anchor.ticks ? anchor.ns + ticks_to_ns(ticks - anchor.ticks)
                                : clock_between(ticks_to_ns(anchor.ticks - ticks), anchor.ns);
}

static bool convert(uint64_t start_ticks, uint64_t end_ticks, struct interval *interval)
{
    interval->start_ns = stamp_instant(start_ticks);
    interval->end_ns = interval->start_ns + ticks_to_ns(end_ticks - start_ticks);
    return start_ticks && start_ticks <= end_ticks;
}

bool stamps_of_dispatch(const struct gpu *gpu, hsa_signal_t signal, struct interval *interval)
{
    hsa_amd_profiling_dispatch_time_t time;

    return !hsa.get_dispatch_time(gpu->agent, signal, &time) &&
           convert(time.start, time.end, interval);
}

bool stamps_of_copy(hsa_signal_t signal, struct interval *interval)
{
    hsa_amd_profiling_async_copy_time_t time;

    return !hsa.get_copy_time(signal, &time) && convert(time.start, time.end, interval);
}
