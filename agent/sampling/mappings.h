/* The files that the program has mapped: where they lie, and how much of them it has touched. */
#pragma once

#include "publish/writer.h"

void mappings_image_ends(void);

/* These need agent_active(), and no writer held. */
void mappings_add(rprof_ref file, uintptr_t start, size_t length, int protection, bool shared);
void mappings_remove(uintptr_t start, size_t length);
/* The file that is mapped there, or 0. */
rprof_ref mappings_file_at(uintptr_t address);

/* Whether any lies there. It never starts the agent, as an allocator's munmap must not. */
bool mappings_overlap(uintptr_t start, size_t length);

/* The record of the one that holds the address, or NULL. Safe in a signal handler. */
struct rprof_mapping *mapping_at(struct writer *writer, uintptr_t address);
