/* Questions about one open segment that need no snapshot. */
#pragma once

#include <sys/types.h>

#include "rprof/process.h"
#include "segment/segment.h"

/* The pid in a name like rprof.PID or rprof.PID.SUFFIX; 0 for any other name. */
int segment_name_pid(const char *name);

/* The directory that holds the segments: `given`, else $AIS_STATS_DIR, else the default. */
const char *segment_directory(const char *given);

/*
 * Whether the owner will write no more. If it lives, `pid` becomes its pid in our namespace, or 0
 * if it is out of sight.
 */
bool segment_owner_is_dead(struct segment *segment, int *pid);

/*
 * Records that the launch `run_id` has the segment's last data, and tells whether that leaves no
 * launch around it that is still to collect it.
 */
bool segment_mark_collected(struct segment *segment, int directory_fd, const char *name,
                            uint64_t run_id);

/* Anyone can put a file there that claims anything, so it must be `user`'s or root's. */
bool segment_is_trusted(struct segment *segment, uid_t user);

bool segment_has_name(struct segment *segment, int directory_fd, const char *name);

/* Removes `name`, unless that has come to mean another file. */
bool segment_unlink(struct segment *segment, int directory_fd, const char *name);
