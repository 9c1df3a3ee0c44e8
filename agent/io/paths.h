/* Naming files as the program does. Needs agent_active(); safe in a signal handler. */
#pragma once

#include "lifecycle/agent.h"

/*
 * The record of `path`, relative to `directory_fd` or AT_FDCWD; 0 if it has none. `path` may be a
 * bad pointer. Takes a writer: better hold none.
 */
rprof_ref path_file(int directory_fd, const char *path);
