/* A process's view of the file system, kept within reach even after its container has gone. */
#pragma once

#include "decode/mounts.h"

struct mount_namespace {
    struct mount_namespace *next;
    unsigned users;
    uint64_t inode;
    int fd; /* keeps its mounts attached */
    int root_fd;
    char root[32]; /* a path to its "/"; "" for the reader's own */
    struct mounts *mounts;
    uint64_t mounts_read_ns;
};

/* `own` is the reader's, and heads the list. It is the answer for a process out of reach. */
struct mount_namespace *namespace_acquire(struct mount_namespace *own, int pid);
void namespace_release(struct mount_namespace *own, struct mount_namespace *ns);

void namespace_init_own(struct mount_namespace *own);

/* Read again now and then, through `pid` if it lives. */
struct mounts *namespace_mounts(struct mount_namespace *ns, int pid);
