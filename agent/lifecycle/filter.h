/* Working out what a seccomp filter will do, before the kernel has it. */
#pragma once

#include <linux/filter.h>

#include "rprof/system_calls.h"

/* A filter that the kernel will refuse is how programs ask whether it has seccomp at all. */
bool filter_is_well_formed(const struct sock_fprog *filter);

/* Fatal if any arguments could be; else refused if all would be. `filter` is a struct sock_fprog.
 */
enum rprof_call_fate filter_fate(const void *filter, long call);
