/* Reading /proc/PID/maps. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    char access[5];      /* such as "r-xp" */
    char path[PATH_MAX]; /* "" for anonymous memory; may end in " (deleted)" */
};

/* For fclose(). NULL, with errno set, if it cannot be read. */
FILE *maps_open(int pid);

/* In the order of their addresses. After the last: false, and a zeroed mapping. */
bool maps_next(FILE *maps, struct mapping *mapping);
