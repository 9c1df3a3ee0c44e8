/* What the rules about memory share. */
#pragma once

#include "analysis/rules.h"
#include "profile/memory.h"

/* How a process's memory changed over the later half of the time that it is known for. */
struct trend {
    uint64_t from_ns;
    uint64_t to_ns; /* equal to from_ns if nothing is known */
    uint64_t from_bytes;
    uint64_t to_bytes;
    bool is_steady; /* it rose in every part of that time, up to the end */
};

struct trend trend_of_heap(const struct memory_history *history, ais_id process);
struct trend trend_of_anonymous(const struct memory_history *history, ais_id process);

/* In bytes a second, for a change over a trend's time. */
int64_t trend_rate(const struct trend *trend, uint64_t from_bytes, uint64_t to_bytes);

/* Fills AIS_MEMORY_LINES, by process, and gives AIS_MEMORY_POINTS their lines. */
void sum_memory_lines(struct diagnosis *diagnosis, const struct memory_history *history);
