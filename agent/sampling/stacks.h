/* The table of distinct stacks and their weights. Safe in a signal handler; the writer is held. */
#pragma once

#include "publish/writer.h"
#include "rprof/sampling.h"

/* The stack that is `caller`, or nothing, with one more frame inside it. 0 if there is no room. */
rprof_ref stack_push(struct writer *writer, rprof_ref caller, rprof_ref origin, uint64_t address);

/* Adds a sample's counts and times to the writer's record for its stack, op and file. */
void stack_weigh(struct writer *writer, struct rprof_sample sample);
