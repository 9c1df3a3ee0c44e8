/* Finding the program that an exec will run, and judging it. Safe in a handler and after vfork. */
#pragma once

#include "platform/text.h"
#include "rprof/process.h"

struct inspection {
    const char *executable; /* NULL if there is none, and the exec is expected to fail */
    enum rprof_obstacle obstacle;
};

struct inspection inspect_program(int directory_fd, const char *path);

/* Room for what search_for_program() finds. */
size_t search_bytes(const char *name);
/* The first of that name along PATH, written to `found`; or "". */
const char *search_for_program(struct text found, const char *name);
