/* The two halves of outside_decode(). */
#pragma once

#include "segment/decode.h"

/* A gap wherever the kernel counted much more than the agent saw. */
void coverage_decode(struct decoder *decoder);

/* CPU time and I/O by node, and the node of each mount. */
void nodes_decode(struct decoder *decoder);
