/* The time covered by intervals that overlap and arrive out of order. Zeroed, it covers none. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    BUSY_INTERVALS = 4096,
};

struct busy {
    uint64_t total_ns;
    bool estimated;        /* an interval came so late that some of it could not be counted */
    uint64_t forgotten_ns; /* the intervals before this instant are no longer listed */
    uint32_t count;
    struct interval {
        uint64_t start_ns;
        uint64_t end_ns;
    } recent[BUSY_INTERVALS]; /* in order, and apart */
};

void busy_add(struct busy *busy, uint64_t start_ns, uint64_t end_ns);
