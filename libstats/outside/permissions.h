/* What the reader was not allowed, with the one command that would allow it. */
#pragma once

#include "profile/builder.h"

/* So many threads of the process could not be read. */
void gap_for_tracing(struct ais_profile *profile, int pid, unsigned threads);

/* `error` is that of perf_event_open(), or of mapping its buffer. */
void gap_for_perf(struct ais_profile *profile, int error);
