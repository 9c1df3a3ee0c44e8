/* What the kernel says of a file. Safe in a signal handler. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include "rprof/io.h"

#define SIZE_UNKNOWN UINT64_MAX

struct facts {
    enum rprof_kind kind;
    uint32_t device; /* as st_dev; for a block device, its own number */
    uint64_t inode;  /* 0 only if the facts are assumed */
    uint64_t size;
    bool unlinked;
    bool unstored; /* has no blocks, on a file system that has no device */
};

/* False if `fd` is not open. Never asks a file server, and never makes it flush. */
bool facts_ask(int fd, struct facts *facts);

struct facts facts_from_stat(const struct stat *status);
struct facts facts_from_statx(const struct statx *status);

/* The kind that is reported: the files of /proc and /sys are regular in name only. */
enum rprof_kind facts_kind(const struct facts *facts, const char *path);

/* Writes the kernel's present name for `fd` and a NUL. Returns its length, or 0 if it has none. */
size_t facts_link(int fd, char *name, size_t capacity);

/* Likewise for the name that is reported: a path, or one such as "[pipe]". Never empty. */
size_t facts_name(int fd, const struct facts *facts, char name[PATH_MAX]);
