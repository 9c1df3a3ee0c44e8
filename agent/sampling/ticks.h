/* Turning a thread's ticks into samples, each weighed by the CPU time that it stands for. */
#pragma once

#include <ucontext.h>

#include "sampling/sampler.h"

/* `inherits` if the thread's CPU clock includes an earlier image, which has accounted for it. */
void ticks_thread_starts(bool inherits);

/* Brings the CPU time and, if asked, the name in the thread's slot up to date. */
void ticks_settle(bool name);

/* From the signal handler, with every signal blocked. */
void ticks_take(enum tick_source source, const ucontext_t *context);
