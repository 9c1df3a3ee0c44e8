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
 * length, or 0. It does not ask the kernel for a working directory that it knows, unless `careful`.
 */
size_t path_normalise(struct io_part *part, int directory_fd, const char *path, bool careful);

/* The program has changed its working directory. Needs no agent. */
void paths_forget_cwd(void);

/* While the sum of `walks` is not 0, libc may change the working directory unseen. */
void paths_count_walks(int walks);
