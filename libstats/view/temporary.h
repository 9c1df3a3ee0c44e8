/* Matching the paths of two runs that made up names, as mkdtemp() and mkstemp() do. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct temporary_path {
    char *text;
    bool is_in[2];  /* each of the runs */
    size_t owner;   /* the caller's own */
    size_t made_up; /* is set to where in `text` such names may begin */
};

/* Whether it lies in a place where names are made up. */
bool path_is_temporary(const char *path);

/*
 * Rewrites each as a glob, with a wildcard for every name that may be made up and that only one run
 * has. Paths with the same glob stand for one another. False if memory ran out.
 */
bool temporary_paths_to_globs(struct temporary_path *paths, size_t count);
