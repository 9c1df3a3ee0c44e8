/* How unevenly the ranks of a job, or any merged runs, shared the work. */
#pragma once

#include "base/buffer.h"
#include "view/view.h"

struct imbalance {
    const char *measure; /* the name of a column of the runs */
    uint64_t least;
    uint64_t mean;
    uint64_t most;
    const struct ais_run *most_run; /* or rank */
    const struct ais_run *least_run;
};

enum {
    IMBALANCE_MEASURES = 7
};

/* Returns how many there are: none without two runs to compare, and the last only with MPI. */
unsigned imbalance_measure(const struct view *view, struct imbalance measures[IMBALANCE_MEASURES]);

/* Adds two sentences: how large it is, and which run differs in what. Or nothing, with one run. */
void imbalance_describe(struct buffer *text, const struct view *view);
