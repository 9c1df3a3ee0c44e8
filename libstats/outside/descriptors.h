/* The open files and rings of a process, as /proc shows them. Starts zeroed, but for `pid`. */
#pragma once

#include <sys/types.h>

#include <ais-stats/outside.h>

#include "base/index.h"

struct watched;

struct descriptors {
    int pid;
    int error; /* why they cannot be listed, or 0 */
    struct watched *all;
    uint32_t count;
    struct index index;
    uint64_t looks;
    uint64_t next_look_ns;
    bool stale;
    bool too_many;
};

/* `path` is where its link in /proc leads. */
enum ais_kind descriptor_kind(const char *path, mode_t mode);

void descriptors_poll(struct descriptors *descriptors);
void descriptors_describe(struct descriptors *descriptors, struct ais_profile *profile,
                          ais_id process);
void descriptors_free(struct descriptors *descriptors);
