/* Whether an argument can be read before the kernel has judged it. Safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * Whether the string ends within PATH_MAX readable bytes. Unless `careful`, it does not ask the
 * kernel about a page that cannot have gone since it last asked. Needs agent_active().
 */
bool path_is_readable(const char *path, bool careful);

/* The same for so many bytes. */
bool argument_is_readable(const void *start, size_t bytes);

/* The program has unmapped or protected memory. Needs no agent. */
void paths_forget_pages(void);
