/* Starting the program as a shell would. */
#pragma once

#include <sys/types.h>

enum {
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127,
};

/* Looks `name` up in $PATH. `path` holds PATH_MAX bytes. Returns 0, or complains and gives a
 * status. */
int program_find(const char *name, char *path);

/*
 * Forks, calls `prepare` in the child, and executes the program. Returns 0, or complains and gives
 * a status.
 */
int program_start(const char *path, char *const arguments[], void (*prepare)(void *context),
                  void *context, pid_t *pid);

/* The absolute path of libais-agent.so; or NULL, after a complaint. */
const char *find_agent(void);
