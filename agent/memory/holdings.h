/* The records of rprof/memory.h. Lock-free, and safe in a signal handler; needs agent_active(). */
#pragma once

#include "publish/writer.h"
#include "rprof/memory.h"

void holdings_process_forked(uint64_t inherited_bytes);

/* The writer is held, or NULL. When room is short the stack is dropped, and then it returns 0. */
rprof_ref holding_for(struct writer *writer, rprof_ref stack, enum rprof_memory_source source);
rprof_ref holding_inherited(void);
uint32_t holdings_count(void);

/* One sample. */
void holding_add(rprof_ref holding, uint64_t weight);
/* Does nothing for 0. */
void holding_subtract(rprof_ref holding, uint64_t weight);
