/*
 * Opening the files that a segment names. The names are not trusted and the reader may be root, so
 * a file is opened as the segment's owner, under the owner's root, and only if it is a regular one.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* Whose files they are. */
struct access {
    uid_t uid;
    gid_t gid;
    int pid;          /* 0 unless it is alive, and that user's */
    const char *root; /* "" for the reader's own */
};

/* Drops `pid` and `root` if the process is not that user's: a segment can claim any. */
struct access access_for(uid_t uid, gid_t gid, int pid, const char *root);

/* The same user, in the reader's root. */
static inline struct access access_on_host(const struct access *access)
{
    return (struct access){access->uid, access->gid, access->pid, ""};
}

/* These never block, and return a descriptor or a negative errno. */
int access_open(const struct access *access, const char *path, struct stat *status);

/* The file that the live process has mapped from `path`, even if that was deleted or replaced. */
int access_open_mapped(const struct access *access, const char *path, struct stat *status);

/* The length of a path from /proc, without the " (deleted)" that the kernel may have added. */
size_t access_path_length(const char *path);

/* Giving one thread of a root reader another user's rights to files, for a moment. */

enum {
    IMPERSONATED_GROUPS = 256,
};

struct impersonation {
    bool active;
    bool groups_changed;
    uid_t uid;
    gid_t gid;
    int dumpable;
    int death_signal;
    int group_count;
    gid_t groups[IMPERSONATED_GROUPS];
};

/* False if the thread still has more rights than the owner. Call impersonation_end() either way. */
bool impersonation_begin(struct impersonation *saved, const struct access *owner);
void impersonation_end(struct impersonation *saved);
