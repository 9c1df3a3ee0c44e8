/* Adding up direct storage requests. */
#pragma once

#include <ais-stats/gpu.h>

#include "base/counts.h"

static inline void gpu_requests_add(struct ais_gpu_requests *sum,
                                    const struct ais_gpu_requests *requests)
{
    count_add(&sum->ops, requests->ops);
    count_add(&sum->bytes, requests->bytes);
    count_add(&sum->errors, requests->errors);
    count_add(&sum->time_ns, requests->time_ns);
    count_add(&sum->unaligned, requests->unaligned);
}
