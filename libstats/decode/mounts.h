/* The mount table, by which files are grouped. */
#pragma once

#include "profile/builder.h"

struct mounts;

/* Of a process, or with 0 of the reader. NULL if it cannot be read. */
struct mounts *mounts_read(int pid);
void mounts_free(struct mounts *mounts);

/* The row of the mount that holds a file, or 0. `device` is as in rprof_file. */
ais_id mounts_row(struct mounts *mounts, struct ais_profile *profile, const char *path,
                  uint32_t device);
