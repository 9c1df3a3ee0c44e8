/* What the walker needs of the rest of the agent, for a test or a benchmark that links it alone. */
#pragma once

#include "unwind/unwind.h"

/* A held writer for the calling thread. The first call makes a segment, in memory. */
struct writer *alone_writer(void);

/* The path of a frame's origin, or a marker's name; "" if it has no origin. */
const char *alone_origin(struct frame frame);
