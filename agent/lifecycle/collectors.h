/* The launchers and readers that want this process's segment. Safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "platform/text.h"

/* Room for the path of any file in the segment directory. */
size_t directory_path_bytes(void);
/* "DIRECTORY/PREFIX", in a buffer of that size. */
struct text directory_path(char *buffer, const char *prefix);

/* Whether any launcher of this process is alive, and can see the same directory. */
bool launcher_is_collecting(void);
void launchers_tell_failure(uint32_t pid, int error);

/* Gives each attached reader a link of its own to the file at `path`. */
void watchers_give_links(const char *path, uint32_t pid, uint32_t user);
