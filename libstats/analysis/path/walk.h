/* The walk back through the threads' histories, and what it charges to each sample. */
#pragma once

#include <ais-stats/waits.h>

#include "analysis/path/wakers.h"

/* The wait that led to some time. Of several, one that has over half of the time prevails. */
struct lead {
    ais_id waiter;
    uint32_t link; /* enum ais_path_link */
    uint64_t margin_ns;
};

struct charge {
    uint64_t time_ns;
    uint64_t queued_ns;   /* without a CPU, as after its wait was over */
    uint64_t idle_ns;     /* waiting for work, while no thread had any */
    uint64_t followed_ns; /* as in a sample */
    struct lead lead;
    int32_t tid; /* of a thread that it was charged on */
};

/* A wait on the path that is not for any one thread. */
struct lull {
    uint64_t start_ns;
    uint64_t end_ns;
    ais_id sample;
    bool is_for_work;
};

struct path {
    struct ais_profile *profile;
    const struct survey *survey;
    struct histories histories;
    struct wakers wakers;
    struct charge *charges; /* by sample */
    struct charge *untold;  /* by process: time for which the log has nothing */
    struct lull *lulls;     /* the latest first */
    size_t lull_count;
};

void lead_vote(struct lead *lead, struct lead other);

/* `lead.margin_ns` is ignored. */
void charge_add(struct charge *charge, uint64_t time_ns, struct lead lead);

/* The steps, in order. Each returns false if memory ran out. */
bool path_walk(struct path *path);
bool path_fill_lulls(struct path *path);
bool path_follow_locks(struct path *path);
bool path_explain_untold(struct path *path);

/* Fills AIS_VERDICT from AIS_CRITICAL_PATH. */
bool path_write_verdict(struct ais_profile *profile, const struct survey *survey);
