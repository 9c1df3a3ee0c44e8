/* What the lifecycle and the signal handler tell the sampler. Safe in a signal handler. */
#pragma once

#include <signal.h>
#include <stdbool.h>

void sampling_process_starts(bool forked, bool exec_was_announced);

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
