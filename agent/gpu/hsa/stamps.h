/* The start and end that the GPU stamps on a completion signal. Needs the GPU lock. */
#pragma once

#include <hsa/amd_hsa_signal.h>

#include "gpu/hsa/runtime.h"

static inline amd_signal_t *signal_fields(hsa_signal_t signal)
{
    return (amd_signal_t *)signal.handle;
}

/* On the agent's clock. False if the signal has no stamps that make sense. */
bool stamps_of_dispatch(const struct gpu *gpu, hsa_signal_t signal, struct interval *interval);
bool stamps_of_copy(hsa_signal_t signal, struct interval *interval);

/* An instant of the runtime's clock, on the agent's. */
uint64_t stamp_instant(uint64_t ticks);
