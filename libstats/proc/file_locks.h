/* Who holds the lock on a file, from flock() or fcntl(), that a process waits for. */
#pragma once

#include <stdbool.h>

struct file_lock {
    int pid;        /* that took it, and may have ended; -1 for an open file description's lock */
    char kind[16];  /* such as "FLOCK" */
    char range[96]; /* the device, the inode and the bytes */
};

/* The lock that keeps a thread of `pid` waiting on its descriptor `fd`. */
bool file_lock_in_the_way(int pid, int fd, struct file_lock *lock);

/* Whether the process holds it through one of its descriptors. */
bool file_lock_is_held_by(const struct file_lock *lock, int pid);
