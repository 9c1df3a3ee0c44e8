/* Whether to walk the members' page tables, judged by counts that cost little to read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. Instants are on CLOCK_MONOTONIC. */
struct sharing_pace {
    uint64_t gained_bytes; /* by any member since the last walk, though it may have freed them */
    uint64_t idle_bytes;   /* a gain that is likely to show nothing new */
    uint64_t enough_resident_bytes; /* beyond this sum, a new peak is likely */
    uint64_t overdue_ns;
};

/* `resident_bytes` is the sum of the members', in which shared pages count many times. */
bool sharing_pace_wants_walk(const struct sharing_pace *pace, uint64_t now_ns,
                             uint64_t resident_bytes);

struct sharing_walk {
    uint64_t start_ns;
    uint64_t cpu_ns;
    uint64_t resident_bytes;
    uint64_t bytes;      /* with each page counted once */
    uint64_t peak_bytes; /* of the earlier walks */
    bool found_copies;
};

void sharing_pace_learn(struct sharing_pace *pace, const struct sharing_walk *walk);
