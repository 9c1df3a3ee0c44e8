/* Naming addresses: functions, source lines and inlined frames. */
#pragma once

#include "segment/decode.h"

/* `network` allows debuginfod. NULL if memory ran out. */
struct symbolizer *symbolizer_new(bool network);
void symbolizer_free(struct symbolizer *symbolizer);

/*
 * Pushes onto the stack `caller` the frames, inlined ones too, of one address in one of the
 * snapshot's origins, and returns the new stack. A return address has had 1 subtracted already.
 */
ais_id symbolizer_push(struct decoder *decoder, ais_id caller, rprof_ref origin, uint64_t address);

/* Pushes a frame that is no code, such as "[unsampled]". */
ais_id symbolizer_push_marker(struct ais_profile *profile, ais_id caller, const char *name);
