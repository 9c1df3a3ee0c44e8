/* What the kernel has counted for this process. Safe in a signal handler. */
#pragma once

#include <stdbool.h>

#include "rprof/process.h"

enum {
    USAGE_BLOCK_BYTES = 512, /* the unit of ru_inblock */
};

enum usage_detail {
    USAGE_CHEAP = 0,         /* one getrusage */
    USAGE_RESIDENT = 1 << 0, /* and /proc/self/statm, unless there is another thread */
    USAGE_SYSCALLS = 1 << 1, /* and /proc/self/io */
};

/* Anything but USAGE_CHEAP opens a descriptor for a moment. What was not read is 0. */
void usage_read(struct rprof_usage *usage, unsigned detail);

/* Makes it the latest known in the process record. Any thread may call this, without a writer. */
void usage_publish(const struct rprof_usage *usage);

void usage_process_starts(bool forked, bool is_root);
/*
 * Reads and publishes, in as much detail as the life of this image has been worth. The bytes of
 * system calls, which last through an exec, are always read on exit: only they show a bypass.
 */
void usage_image_ends(bool exiting);

/* After reads of /proc that a reader would otherwise take for the program's. */
void usage_publish_own_reads(void);

/* libc is about to write so much for itself, which is not the program's I/O. */
void usage_leave_out_write(uint64_t bytes);

/* A stream was flushed, which libc also does after the last reading. Needs agent_active(). */
void usage_add_late_write(uint64_t bytes);
