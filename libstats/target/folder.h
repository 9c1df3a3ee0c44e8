/* A directory of segments, which a target scans for its own. */
#pragma once

#include <dirent.h>

#include "segment/segment.h"
#include "target/presence.h"

struct ais_target;

struct folder {
    struct folder *next;
    DIR *listing;
    dev_t device;
    ino_t inode;
    struct presence presence;
    struct entry *entries; /* of the latest scan, so that no file is opened twice */
    size_t entry_count;
    uint64_t arrivals_judged;
    uint64_t opened_ns;
    bool missing; /* its path leads nowhere, and a gap says so */
    char path[];
};

/* The target's folder for that directory, which is opened if it is new. NULL, with errno set. */
struct folder *folder_open(struct ais_target *target, const char *path);

/*
 * The same for a path that the target's process chose, and could redirect at any moment. NULL
 * unless the directory really holds the segment.
 */
struct folder *folder_holding(struct ais_target *target, const char *path, struct segment *segment,
                              const char *name);

/* Leaves nothing of the target's behind, and returns the next folder. */
struct folder *folder_close(struct ais_target *target, struct folder *folder);

static inline int folder_fd(const struct folder *folder)
{
    return dirfd(folder->listing);
}

/* Makes members of the target's new segments. */
void folder_scan(struct ais_target *target, struct folder *folder);

/* A launch has the last data of this segment, which goes unless an outer launch has not. */
void folder_collect(struct ais_target *target, struct folder *folder, struct segment *segment,
                    const char *name);

/*
 * A process that was killed while it made its segment leaves one that says nothing, not even whose
 * it is. Age tells it from that of a process, perhaps in another namespace, that is starting now.
 */
void folder_remove_unfinished(struct folder *folder, int pid, uint64_t least_age_ns);
