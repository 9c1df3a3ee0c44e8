/* Signals from a perf event, for what a timer cannot do. Safe in a signal handler. */
#pragma once

#include "rprof/sampling.h"

/*
 * Sends `signal` to the calling thread once in each interval that it runs in user mode: one raised
 * in the kernel would interrupt system calls. Returns a handle, or a negative errno.
 */
long perf_start(struct rprof_configuration configuration, int signal);
void perf_stop(long handle);
