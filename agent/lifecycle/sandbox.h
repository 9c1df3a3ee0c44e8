/*
 * A program may forbid itself what the agent needs: system calls, by a seccomp filter or by having
 * them dispatched to itself, or an instruction. The agent then stands down first.
 */
#pragma once

#include "rprof/system_calls.h"
#include <linux/filter.h>
#include <stdbool.h>

/* Takes over what the launcher or the image before has found out. */
void sandbox_image_starts(void);

/* The program is about to make this call, of whatever kind. Keeps errno. */
void sandbox_before_syscall(long number, const long arguments[]);

bool sandbox_can_read(const char *path);

/* Returns once none of them can still be inside the agent, or after a second. */
void bystanders_wait(void);

/* Working out what a seccomp filter will do, before the kernel has it. */

/* A filter that the kernel will refuse is how programs ask whether it has seccomp at all. */
bool filter_is_well_formed(const struct sock_fprog *filter);

/* Fatal if any arguments could be; else refused if all would be. `filter` is a struct sock_fprog.
 */
enum rprof_call_fate filter_fate(const void *filter, long call);
