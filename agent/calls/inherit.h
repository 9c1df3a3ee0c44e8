/*
 * Paths that outlive an exec. The new image asks /proc for the names of its descriptors, so only a
 * file that /proc would call something else, because of a symbolic link or a rename, is passed on.
 */
#pragma once

#include <stddef.h>

struct facts;

/* The path that was passed on for a file, with no NUL after it; or NULL. */
const char *inherited_path(const struct facts *facts, size_t *length);

/* Writes AIS_STATS_PATHS=... for the next image and returns its length, or 0. Also after vfork. */
size_t io_paths_for_exec(char *buffer, size_t capacity);
