/* What the lifecycle and the signal handler tell the sampler. Safe in a signal handler. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* What is on a thread's clocks when the agent meets it. No sample stands for that. */
struct thread_past {
    enum {
        PAST_UNCOUNTED,
        PAST_COUNTED,            /* by the image before, as far as it got */
        PAST_COUNTED_UNTIL_EXEC, /* by the image before, which published its usage as it left */
        PAST_NONE,               /* just forked */
    } kind;
    uint64_t queued_ns; /* stalls_queued_ns() at that exec */
};

/* With the past of its first thread. */
void sampling_process_starts(struct thread_past past);

/* On each thread, the first one too. */
void sampling_thread_starts(void);
void sampling_thread_ends(void);

/* Before exit or exec. An exec may fail, and calls may follow an exit handler. */
void sampling_image_ends(bool exiting);

/* Before exec and posix_spawn, also in a vfork child. tick_signal_after_exec() follows. */
void sampling_before_exec(bool replaces_this_image);

/* See thread/hooks.h. */
bool sampling_is_tick(const siginfo_t *info);
bool sampling_take_tick(const siginfo_t *info, ucontext_t *context);
