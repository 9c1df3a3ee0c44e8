#include "platform/time_namespace.h"

#include "platform/kernel.h"

enum {
    UNDISTURBED_NS = 50 * 1000,
    MOST_TRIES = 4,
};

struct time_namespace time_namespace;

void time_namespace_may_change(void)
{
    uint64_t wall_ns, monotonic_ns, boot_ns;
    int tries = 0;

    do {
        wall_ns = kernel_clock(CLOCK_REALTIME);
        monotonic_ns = kernel_clock(CLOCK_MONOTONIC);
        boot_ns = kernel_clock(CLOCK_BOOTTIME);
    } while (kernel_clock(CLOCK_REALTIME) - wall_ns > UNDISTURBED_NS && ++tries < MOST_TRIES);
    __atomic_store_n(&time_namespace.monotonic_epoch_ns, wall_ns - monotonic_ns, __ATOMIC_RELAXED);
    __atomic_store_n(&time_namespace.boot_epoch_ns, wall_ns - boot_ns, __ATOMIC_RELAXED);
}

static int64_t jump_ns(uint64_t epoch_before_ns, uint64_t epoch_ns)
{
    int64_t jump = (int64_t)(epoch_before_ns - epoch_ns);

    return jump < -UNDISTURBED_NS || jump > UNDISTURBED_NS ? jump : 0;
}

void time_namespace_follow(struct time_namespace before)
{
    char text[128];

    time_namespace = before;
    time_namespace_may_change();

    int64_t monotonic_ns = jump_ns(before.monotonic_epoch_ns, time_namespace.monotonic_epoch_ns);
    int64_t boot_ns = jump_ns(before.boot_epoch_ns, time_namespace.boot_epoch_ns);

    if (!monotonic_ns && !boot_ns)
        return;
    if (kernel_read_file("/proc/self/timens_offsets", text, sizeof(text)) > 0) {
        time_namespace.offsets = rprof_parse_clock_offsets(text);
    } else if (before.boot_epoch_ns) {
        /* Entering a container's mounts first leaves a process without /proc/self. */
        time_namespace.offsets.monotonic_ns += monotonic_ns;
        time_namespace.offsets.boot_ns += boot_ns;
    }
}
