/* The rules that turn a profile into findings, and what they share. */
#pragma once

#include <ais-stats/words.h>

#include "analysis/survey.h"
#include "base/counts.h"
#include "profile/builder.h"

enum {
    MOST_OF_ONE_SORT = 3, /* findings with the same id */
};

/* What a finding's samples are about. Each rule's filter uses the fields that it needs. */
struct suspect {
    unsigned ops; /* a bit for each */
    uint32_t folder;
    ais_id file;
    ais_id mount;
    ais_id process;
    ais_id run;
    ais_id site;
    ais_id function;
    const char *object;
};

/* What findings are measured against. All but the work is elapsed time. */
struct stakes {
    uint64_t whole_ns;      /* without idleness and the run queue */
    uint64_t untraced_ns;   /* in which the critical path could not be followed to a cause */
    uint64_t work_ns;       /* on a CPU or waiting for storage, summed over threads */
    uint64_t work_aside_ns; /* the part of that which is not on the path */
};

struct diagnosis {
    struct ais_profile *profile;
    struct survey survey;
    struct stakes stakes;
    struct candidate *candidates;
    size_t count;
    bool deadlocked;
};

/* Its strings must be literals or the profile's. With no elapsed_ns, its time_ns is elapsed time.
 */
void diagnosis_add(struct diagnosis *diagnosis, struct ais_finding finding);

/*
 * The same, for a rule that may have any number of findings. Only those that are kept get their
 * site, as from diagnosis_site(), and a NULL path becomes the file on which that line spent most.
 */
void diagnosis_add_sited(struct diagnosis *diagnosis, struct ais_finding finding,
                         sample_filter *wanted, struct suspect suspect);

/* The same, if the elapsed time matters for which `cost_ns` of those samples' thread time stands.
 */
void diagnosis_add_cost(struct diagnosis *diagnosis, struct ais_finding finding, uint64_t cost_ns,
                        sample_filter *wanted, struct suspect suspect);

/* After the critical path is found, and before any rule. */
void stakes_measure(struct diagnosis *diagnosis);

/* Whether so much time is worth a user's attention. Thread time that is not, is not as elapsed. */
bool diagnosis_matters(const struct diagnosis *diagnosis, uint64_t time_ns);

/* The elapsed time within thread time that was spent in the samples that `wanted`, if any, accepts.
 */
uint64_t diagnosis_elapsed(const struct diagnosis *diagnosis, uint64_t time_ns,
                           sample_filter *wanted, const void *context);

/* The time of calls, less what their threads probably spent preempted inside. `file` may be 0. */
uint64_t calls_time_uncrowded(const struct ais_profile *profile, uint64_t time_ns, ais_id file,
                              enum ais_op op);

/* How much of a wait that is still going on lies in the profile, which may be a cut. */
uint64_t diagnosis_stake_of_wait(const struct diagnosis *diagnosis, uint64_t elapsed_ns);

/* The line that spent most time in the samples that `wanted` accepts; 0 if there are none. */
ais_id diagnosis_site(struct diagnosis *diagnosis, sample_filter *wanted, const void *context);

/* Fills AIS_WAITS, which the rules may read. */
void sum_waits(struct diagnosis *diagnosis);

void diagnose_files(struct diagnosis *diagnosis);
void diagnose_streams(struct diagnosis *diagnosis);
void diagnose_contention(struct diagnosis *diagnosis); /* also gives AIS_HOLDS their lines */
void diagnose_lookups(struct diagnosis *diagnosis);
void diagnose_peers(struct diagnosis *diagnosis);
void diagnose_queues(struct diagnosis *diagnosis);
void diagnose_stragglers(struct diagnosis *diagnosis);
void diagnose_remote_io(struct diagnosis *diagnosis);
void diagnose_deadlocks(struct diagnosis *diagnosis);
void diagnose_stuck_calls(struct diagnosis *diagnosis);
void diagnose_starvation(struct diagnosis *diagnosis);
void diagnose_cold_mappings(struct diagnosis *diagnosis);
void diagnose_idle_gpus(struct diagnosis *diagnosis);
void diagnose_gpu_fallbacks(struct diagnosis *diagnosis);
void diagnose_gpu_distance(struct diagnosis *diagnosis);
void diagnose_memory(struct diagnosis *diagnosis); /* also fills AIS_MEMORY_LINES */

/*
 * A file's time sums the latencies of asynchronous requests, which overlap. What a fix could save
 * is only the time that threads waited for them.
 */
struct overlap {
    uint64_t hidden_ns; /* latency that no thread waited for */
    uint64_t deep_ops;  /* requests through queues that kept many in flight */
};

/* Indexed by file, then 0 for reads and 1 for writes. The caller frees it; NULL without memory. */
typedef struct overlap file_overlap[2];
file_overlap *overlaps_of(const struct ais_profile *profile);
