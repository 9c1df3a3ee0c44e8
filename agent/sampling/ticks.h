/* Turning a thread's ticks into samples, each weighed by the CPU time that it stands for. */
#pragma once

#include <ucontext.h>

#include "sampling/sampler.h"

/* What is on a thread's CPU clock when the agent meets it. No sample stands for that. */
enum thread_past {
    PAST_UNCOUNTED,
    PAST_COUNTED, /* by the image before an exec */
    PAST_NONE,    /* just forked */
};

/* After an exec: publishes the CPU time that it and the loader took. */
void ticks_image_starts(void);

void ticks_thread_starts(enum thread_past past);

/* Brings the CPU time and, if asked, the name in the thread's slot up to date. */
void ticks_settle(bool name);

/* At the end of a thread or image, once it is settled: weighs the time since the last sample. */
void ticks_close_account(void);

/* From the signal handler, with every signal blocked. */
void ticks_take(enum tick_source source, ucontext_t *context);
