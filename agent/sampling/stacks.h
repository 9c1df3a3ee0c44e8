/* The table of distinct stacks and their weights. Safe in a signal handler; the writer is held. */
#pragma once

#include "publish/writer.h"
#include "rprof/sampling.h"
#include "unwind/unwind.h"

/* The stack that is `caller`, or nothing, with one more frame inside it. 0 if there is no room. */
rprof_ref stack_push(struct writer *writer, rprof_ref caller, rprof_ref origin, uint64_t address);

/* The same for a whole walk, which may be NULL. When room is short only its innermost frame is
 * kept. */
rprof_ref stack_intern(struct writer *writer, const struct stack *walk);

/* One frame, inside a marker that says why its callers are missing. */
rprof_ref stack_of_frame(struct writer *writer, const char *marker, struct frame frame);

/* Adds a sample's counts and times to the writer's record for its stack, op and file. */
void stack_weigh(struct writer *writer, struct rprof_sample sample);

void stacks_process_starts(void);
