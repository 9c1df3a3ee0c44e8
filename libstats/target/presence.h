/*
 * The locked files by which a reader tells the agents that it is there. The locks die with their
 * holder, so a file that is left behind misleads nobody.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct presence {
    int fd;        /* -1 if it is not held */
    int anchor_fd; /* while `fd` is held: see rprof/anchor.h; or -1 */
    char name[48];
    char prefix[64]; /* of the files that agents leave for this reader */
};

/* A launch, which collects the segments that carry its id. Returns 0 or an errno. */
int presence_collect(struct presence *presence, int directory_fd, const char *directory,
                     uint64_t run_id);

/* A reader to which each of the user's agents links its segment on exit. Returns 0 or an errno. */
int presence_watch(struct presence *presence, int directory_fd, uid_t user);

bool presence_owns(const struct presence *presence, const char *name);
/* Whether a held file has been removed, or is no longer the one in `directory`, if that is given.
 */
bool presence_is_lost(const struct presence *presence, const char *directory);
void presence_leave(struct presence *presence, int directory_fd);

bool presence_is_locked(int directory_fd, const char *name, off_t byte);
bool presence_run_is_live(int directory_fd, uint64_t run_id);

/* Removes `name` if it is such a file, or was left for a reader, and that reader is gone. */
void presence_remove_if_stale(int directory_fd, const char *name);

/* Locks a byte that others hold only for a moment; gives up on one who keeps it. */
bool presence_lock_briefly(int fd, off_t byte);
