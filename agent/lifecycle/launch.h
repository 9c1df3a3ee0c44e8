/*
 * Running another program, with the agent in it if it can have one. Safe in a signal handler and
 * in a vfork child.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct launch {
    /* Makes libc's call with this environment. Returns 0 or an errno. */
    int (*call)(const struct launch *launch, char *const environment[]);
    const void *details; /* the call's other arguments */
    int directory_fd;
    const char *path;
    bool search; /* along PATH */
    char *const *arguments;
    char *const *environment;
    pid_t *child; /* where the call puts the child's pid; NULL for an exec */
};

/* Returns what the call did. */
int launch_program(const struct launch *launch);
