/* A process's file system, kept within reach even after its container has gone. */
#pragma once

#include "decode/mounts.h"

struct view {
    struct view *next;
    unsigned users;
    uint64_t namespace;
    int namespace_fd; /* keeps its mounts attached */
    int root_fd;
    char root[32]; /* a path to its "/"; "" for the reader's own */
    struct mounts *mounts;
    uint64_t mounts_read_ns;
};

/* `own` is the reader's view, and heads the list. It is the answer for a process out of reach. */
struct view *view_acquire(struct view *own, int pid);
void view_release(struct view *own, struct view *view);

void view_init_own(struct view *own);

/* Read again now and then, through `pid` if it lives. */
struct mounts *view_mounts(struct view *view, int pid);
