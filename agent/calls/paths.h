/* Naming files as the program does. Needs agent_active(); safe in a signal handler. */
#pragma once

#include "thread/thread.h"

/*
 * The record of `path`, relative to `directory_fd` or AT_FDCWD; 0 if it has none. `path` may be a
 * bad pointer. Takes a writer: better hold none.
 */
rprof_ref path_file(int directory_fd, const char *path);

struct io_part;

/*
 * Writes the absolute, normalised form of a readable `path` into part->path, and returns its
 * length, or 0. A directory's path that was checked a moment ago is trusted, unless
 * `careful`.
 */
size_t path_normalise(struct io_part *part, int directory_fd, const char *path, bool careful);

/* The program has changed its working directory, or renamed what may be a directory in use. */
void paths_note_move(void);

/* From now on libc may change the working directory out of sight. Needs no agent_active(). */
void paths_distrust_cwd(void);
