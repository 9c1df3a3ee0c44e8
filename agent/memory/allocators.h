/* The objects that came with the program and define malloc, but for libc. Needs no agent. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#include "platform/compiler.h"

enum {
    MOST_ALLOCATORS = 4,
    MOST_BACK_ENDS = 8,
};

struct allocators {
    bool surveyed;
    bool linked_in; /* the program itself is one; it is not among `libraries` */
    bool sanitized;
    const struct link_map *libraries[MOST_ALLOCATORS]; /* NULL pads */
    const struct link_map *back_ends[MOST_BACK_ENDS];  /* the libraries that those need */
};

extern INTERNAL struct allocators allocators;

/* Does nothing after the first time. Safe in a signal handler. */
void allocators_survey(void);

/* Whether the code at that address is an allocator library's, or the agent's. */
bool allocators_hold(uintptr_t address);

/* After the survey, as the agent starts. */
void allocators_find_back_ends(void);

/* Whether code there maps memory for an allocator, which may leave that to another library. */
bool allocators_map_at(uintptr_t address);
