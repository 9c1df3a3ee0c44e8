/* The one lock around all that the agent knows of GPUs. Never hold it while waiting for a GPU. */
#pragma once

#include <stdbool.h>

/*
 * False, with nothing taken, if this thread is not measured or holds the lock already, as in a
 * signal handler. gpu_leave() puts errno back.
 */
bool gpu_enter(void);
void gpu_leave(void);

/* In a forked child. False if the parent never took the lock, and so left nothing to forget. */
bool gpu_lock_forget(void);
