/* Replacing the image. Safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Looks libc's execve up once in the parent, rather than in each of its children. */
void exec_prepare(void);

/* The execveat system call. Returns -1 with errno set, if at all. */
int exec_at(int directory_fd, const char *path, char *const arguments[], char *const environment[],
            int flags);

/*
 * Running another program, with the agent in it if it can have one. Safe in a signal handler and
 * in a vfork child.
 */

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
