/* What the rest of the agent asks of the io_uring observer, which a build may leave out. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "async/syscall.h"

/* io_uring_setup, io_uring_enter and io_uring_register. */
long uring_syscall(const struct system_call *call);

/* The rest needs agent_active(). */
bool uring_knows(int fd);
void uring_unmapping(void *address, size_t length);
void uring_tick(void);
void uring_image_ends(void);
void uring_forking(void);
void uring_forked(void);
