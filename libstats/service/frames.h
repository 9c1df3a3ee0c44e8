/* The stacks of streamed records, read from the segment once each and kept with the context. */
#pragma once

#include "service/context.h"

/* NULL if `ref` is no stack, or if memory ran out. Takes the context's `reading`. */
const struct ais_stack *frames_find(struct ais_sampling *context, rprof_ref ref);

void frames_free(struct ais_sampling *context);
