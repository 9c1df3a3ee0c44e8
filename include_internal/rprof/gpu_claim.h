/*
 * How processes agree on the way that a GPU is sampled. The driver shares a GPU only between equal
 * configurations, and does not tell a latecomer which one it has.
 *
 * Each sampling process holds a POSIX read lock on one byte of a directory that everyone may open
 * and nobody owns. The byte's offset spells the GPU and the configuration. So there is no file that
 * another user could remove, replace or fill with lies; the lock dies with its holder, no child
 * inherits it, and the holder's pid comes from the kernel. A process takes its own byte first, and
 * then looks for any other byte of that GPU: of two that disagree, at least one sees the other.
 */
#pragma once

#include "rprof/sampling.h"

/* Closing any descriptor of a file drops a process's POSIX locks on it: few programs open this. */
#define RPROF_CLAIM_PATH "/sys/devices"

enum {
    RPROF_CLAIM_INTERVAL_BITS = 28,
    RPROF_CLAIM_MAX_INTERVAL = (1 << RPROF_CLAIM_INTERVAL_BITS) - 1, /* microseconds, or a count */
    RPROF_CLAIM_BYTES = 4 << RPROF_CLAIM_INTERVAL_BITS,              /* for each GPU */
};

static inline uint64_t rprof_claim_range(uint32_t pci_domain, uint32_t pci_location)
{
    return (uint64_t)(((pci_domain ^ pci_domain >> 16) << 16) | pci_location) * RPROF_CLAIM_BYTES;
}

/* The interval as the runtime takes it. */
static inline uint64_t rprof_gpu_interval(struct rprof_configuration configuration)
{
    return configuration.interval / (configuration.unit == RPROF_NANOSECONDS ? 1000 : 1);
}

/* Within the GPU's range. */
static inline uint64_t rprof_claim_byte(struct rprof_configuration configuration)
{
    return (uint64_t)configuration.unit << RPROF_CLAIM_INTERVAL_BITS |
           rprof_gpu_interval(configuration);
}

/* What a lock that starts at `offset` stands for. Anyone may have made it up. */
static inline struct rprof_configuration rprof_claimed(uint64_t offset)
{
    uint32_t unit = offset % RPROF_CLAIM_BYTES >> RPROF_CLAIM_INTERVAL_BITS;
    uint64_t interval = offset & RPROF_CLAIM_MAX_INTERVAL;

    if (unit == RPROF_NANOSECONDS)
        return (struct rprof_configuration){RPROF_HOST_TRAP, unit, interval * 1000};
    return (struct rprof_configuration){RPROF_STOCHASTIC, unit, interval};
}
