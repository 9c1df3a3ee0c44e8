/* Turning a thread's ticks into samples, each weighed by the CPU time that it stands for. */
#pragma once

#include <ucontext.h>

#include "sampling/events.h"
#include "sampling/sampler.h"

void ticks_process_starts(bool forked);
void ticks_thread_starts(struct thread_past past);

/* Publishes the calling thread's CPU time. */
void ticks_settle(void);

/* These account for the calling thread's time since its last sample. */
void ticks_thread_ends(void);
void ticks_image_ends(void);

/* From the signal handler, with every signal blocked. */
void ticks_take(enum tick_source source, ucontext_t *context);
