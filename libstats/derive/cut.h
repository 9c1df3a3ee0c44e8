/* What the files that cut a profile share. */
#pragma once

#include "analysis/survey.h"
#include "derive/shares.h"
#include "profile/import.h"
#include "profile/memory.h"

/* The samples of a process that have one operation or cause, before and after the cut. */
struct sample_class {
    struct ais_sample whole;
    struct sample_shares logged;
};

/* Calls that no sample met, and the sampled time by which they go. */
struct unsampled_calls {
    struct ais_file sum;
    struct share shares[OPS];
};

struct cut {
    const struct ais_profile *profile;
    const char *phase;
    struct stretch stretch;
    struct shares shares;

    struct ais_profile *class_keys; /* its samples number the classes */
    struct sample_class *classes;
    ais_id *class_of; /* by sample */

    uint64_t *thread_ns; /* by process: its threads' lifetimes in the stretch */
    uint64_t *threads;

    struct survey survey;              /* only its folders */
    struct unsampled_calls *unsampled; /* by kind, and after those by crowded folder */
    size_t unsampled_count;
    /* For reads and writes: what brings the files' bytes to those of the timeline, and the rest. */
    double corrections[2];
    struct ais_io leftovers[2];

    struct memory_history memory;
    struct memory_plan *memory_plans; /* by process */
};

/*
 * Each gets a copy of the row in which every sum is unknown, and fills in what can be told of the
 * stretch. It returns whether the row belongs in the cut for its own sake.
 */
typedef bool row_cutter(const struct cut *cut, ais_id id, void *row);

row_cutter cut_sample, cut_hold, cut_thread, cut_thread_cause, cut_process;
row_cutter cut_file, cut_transfer, cut_memory;

/* The part of cut_sample() that is about the heap. */
void cut_sample_memory(const struct cut *cut, ais_id id, struct ais_sample *row);

/* These come first, in this order. False if memory ran out. */
bool cut_plan_samples(struct cut *cut);
bool cut_plan_threads(struct cut *cut);
bool cut_plan_files(struct cut *cut);
bool cut_plan_memory(struct cut *cut);

/* These add the rows for what has no place in the log. */
void cut_add_unsampled_time(const struct cut *cut, struct import *import);
void cut_add_unsampled_calls(const struct cut *cut, struct import *import);

/* A process's reads, for 0, or its writes. */
struct ais_io cut_process_transfers(const struct cut *cut, ais_id process, unsigned direction);
