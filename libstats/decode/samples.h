/* What the files that decode samples share. */
#pragma once

#include "decode/decode.h"
#include "rprof/sampling.h"

enum {
    /* Beyond what the agent writes, and so the end of a loop in a damaged segment. */
    DEEPEST_STACK = 256,
};

/* Met on the way out from a stack's innermost frame, and made into a row on the way back. */
struct unknown_frame {
    rprof_ref ref;
    struct rprof_frame frame;
};

/* The row of the stack whose innermost frame is at `ref`, or 0. Needs a symbolizer. */
ais_id sampling_stack(struct decoder *decoder, rprof_ref ref);

void timeline_decode(struct decoder *decoder);
