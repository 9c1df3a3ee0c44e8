/* What the steps of gpu_decode() share. */
#pragma once

#include <ais-stats/gpu.h>

#include "decode/decode.h"
#include "rprof/gpu.h"

/* The row that a record became, or 0 if `ref` is no record of that type. */
ais_id gpu_row_of(const struct decoder *decoder, unsigned type, rprof_ref ref);

bool gpu_owner_has_ended(const struct decoder *decoder);

void gpu_decode_timeline(struct decoder *decoder);
void gpu_decode_storage(struct decoder *decoder);
