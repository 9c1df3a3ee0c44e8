#include "service/configuration.h"

#include <ais-stats/sampling.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/failure.h"
#include "proc/sandbox.h"
#include "rprof/interval.h"

_Static_assert((int)AIS_STOCHASTIC == RPROF_STOCHASTIC &&
                   (int)AIS_INSTRUCTIONS == RPROF_INSTRUCTIONS &&
                   (int)AIS_DEVICE_GPU == RPROF_DEVICE_GPU,
               "the public values are the segment's");

static struct description describe_interval(uint32_t unit, uint64_t interval)
{
    static const char *const time_units[] = {"ns", "us", "ms", "s"};
    struct description description;
    unsigned scale = 0;

    for (; unit == RPROF_NANOSECONDS && scale < 3 && interval && interval % 1000 == 0; scale++)
        interval /= 1000;
    snprintf(description.text, sizeof(description.text), "%" PRIu64 "%s", interval,
             unit == RPROF_NANOSECONDS ? time_units[scale]
             : unit == RPROF_CYCLES    ? " cycles"
                                       : " instructions");
    return description;
}

struct description describe_configuration(const struct rprof_configuration *configuration)
{
    struct description description;

    snprintf(description.text, sizeof(description.text), "%s every %.36s",
             configuration->method == RPROF_HOST_TRAP    ? "host-trap"
             : configuration->method == RPROF_STOCHASTIC ? "stochastic"
                                                         : "an unknown method",
             describe_interval(configuration->unit, configuration->interval).text);
    return description;
}

/* Asked here rather than in every target, where the first perf event would cost milliseconds. */
static bool counter_opens(const struct rprof_offer *offer)
{
    struct perf_event_attr event = {
        .size = PERF_ATTR_SIZE_VER0,
        .type = PERF_TYPE_HARDWARE,
        .config =
            offer->unit == RPROF_CYCLES ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_HW_INSTRUCTIONS,
        .sample_period = offer->min_interval,
        .disabled = true,
        .exclude_kernel = true,
        .exclude_hv = true,
    };
    int fd =
        (int)sandbox_syscall(SYS_perf_event_open, (long)&event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

static bool is_usable(uint32_t kind, const struct rprof_offer *offer)
{
    return offer->method == RPROF_HOST_TRAP || (offer->method == RPROF_STOCHASTIC &&
                                                (kind != RPROF_DEVICE_CPU || counter_opens(offer)));
}

size_t usable_offers(const struct rprof_device *device, struct rprof_offer *offers)
{
    size_t count = 0;

    for (unsigned i = 0; i < RPROF_MAX_OFFERS; i++) {
        if (is_usable(device->kind, &device->offers[i]))
            offers[count++] = device->offers[i];
    }
    return count;
}

static enum ais_status out_of_range(enum ais_status status, const struct rprof_offer *offer,
                                    const struct rprof_configuration *configuration)
{
    return fail(status, "cannot sample by %s: give %s from %s to %s",
                describe_configuration(configuration).text,
                offer->flags & RPROF_POWER_OF_TWO ? "a power of two" : "an interval",
                describe_interval(offer->unit, offer->min_interval).text,
                describe_interval(offer->unit, offer->max_interval).text);
}

enum ais_status check_offered(const struct rprof_device *device,
                              const struct rprof_configuration *configuration)
{
    for (const struct rprof_offer *offer = device->offers;
         offer < device->offers + RPROF_MAX_OFFERS; offer++) {
        if (offer->method == configuration->method && offer->unit == configuration->unit &&
            is_usable(device->kind, offer))
            return rprof_offer_covers(offer, configuration)
                       ? AIS_OK
                       : out_of_range(AIS_UNSUPPORTED, offer, configuration);
    }
    if (device->kind == RPROF_DEVICE_CPU && configuration->method == RPROF_STOCHASTIC)
        return fail(AIS_UNSUPPORTED,
                    "cannot sample by %s: no such hardware counter opens here, so use host-trap",
                    describe_configuration(configuration).text);
    return fail(AIS_UNSUPPORTED, "cannot sample by %s: device %u does not offer that",
                describe_configuration(configuration).text, device->number);
}

enum ais_status ais_configuration_parse(const char *method, const char *interval,
                                        struct ais_configuration *configuration)
{
    struct rprof_configuration parsed;

    if (!configuration)
        return fail(AIS_INVALID_ARGUMENT, "ais_configuration_parse needs a place for its result");
    if (!rprof_parse_method(method, &parsed))
        return fail(AIS_INVALID_ARGUMENT,
                    "'%s' is not a sampling method: give host-trap, cycles or instructions",
                    method);
    if (!rprof_parse_interval(interval, &parsed))
        return fail(AIS_INVALID_ARGUMENT, "'%s' is not a sampling interval: give %s, or off",
                    interval,
                    parsed.unit == RPROF_NANOSECONDS ? "a time or a rate, such as 500us or 2kHz"
                                                     : "a count, such as 2M");
    if (parsed.method && !rprof_offer_covers(rprof_cpu_offer(parsed.unit), &parsed))
        return out_of_range(AIS_INVALID_ARGUMENT, rprof_cpu_offer(parsed.unit), &parsed);
    *configuration = (struct ais_configuration){parsed.method, parsed.unit, parsed.interval};
    return AIS_OK;
}
