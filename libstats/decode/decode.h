/* Turning a snapshot into rows of a profile. */
#pragma once

#include "decode/sightings.h"
#include "decode/usage_history.h"
#include "profile/builder.h"
#include "rprof/io.h"
#include "rprof/process.h"
#include "segment/segment.h"
#include "symbols/symbolizer.h"

struct mounts; /* decode/mounts.h: caches the mount table from one snapshot to the next */

/* What the reader knows of a segment's owner from outside it. */
struct owner {
    ais_id run;
    int pid;              /* in the reader's namespace; 0 if it is dead or out of sight */
    const char *root;     /* where its "/" is, such as /proc/PID/root; "" for the reader's own */
    enum ais_state state; /* for AIS_GONE, an exit that the segment recorded is used instead */
    int exit_code;
    int signal;
    uint64_t end_ns;                     /* since the epoch; 0 if unknown */
    const struct ais_usage *usage;       /* from /proc or wait4, its own alone; may be NULL */
    const struct usage_history *history; /* may be NULL */
    const struct sightings *sightings;   /* may be NULL */
    /* If not 0, the key of a row that stands for many ended processes, without their timelines. */
    uint64_t shared_key;
};

struct decoder {
    struct ais_profile *profile;
    const struct snapshot *snapshot;
    const struct owner *owner;
    struct symbolizer *symbolizer; /* NULL leaves stacks out */
    struct mounts *mounts;         /* NULL leaves mounts out */

    /* Set by decode_snapshot(). */
    ais_id process;
    uint64_t end_ns; /* on the segment's clock: the snapshot, the end, or the last sign of life */
    bool end_known;
    uint64_t wait_ns[RPROF_OPS]; /* what its threads spent in calls */
    ais_id *ids;                 /* by offset / 8 */
    struct latest_mount *latest_mount;
};

/* Adds the owner and all that it published. */
enum ais_status decode_snapshot(struct decoder *decoder);

struct ais_usage decode_usage(const struct rprof_usage *usage);

/* Of its images' ranks, the one from the innermost launcher: a program may clear the variable. */
struct rprof_rank decode_rank(const struct snapshot *snapshot);

/* The value of ais_process.key. */
uint64_t identity_key(const struct rprof_identity *identity);

/* The row of the file record, or of the thread of the writer, at `ref`; 0 if there is none. */
ais_id decoded_file(const struct decoder *decoder, rprof_ref ref);
ais_id decoded_thread(const struct decoder *decoder, rprof_ref ref);

/* The row that any record was turned into, or 0. A damaged segment can make it another table's. */
ais_id decoded_id(const struct decoder *decoder, rprof_ref ref);
void decoded_remember(const struct decoder *decoder, rprof_ref ref, ais_id id);

/*
 * Pushes onto the stack `caller` the frames, inlined ones too, of one address in one of the
 * snapshot's origins, and returns the new stack. A return address has had 1 subtracted already.
 */
ais_id decode_address(struct decoder *decoder, ais_id caller, rprof_ref origin, uint64_t address);

enum jit_runtime {
    JIT_OTHER,
    JIT_JAVA,
    JIT_NODE,
};

/* By the path of one binary, or by all that a process has loaded. */
enum jit_runtime jit_runtime_of(const char *path);
enum jit_runtime decode_jit_runtime(const struct decoder *decoder);

/* After a process's samples have been added: a gap, if much of its time is in unnamed JIT code. */
void gap_for_unnamed_jit(struct ais_profile *profile, ais_id process, struct symbolizer *symbolizer,
                         enum jit_runtime runtime);

/* The parts, in the order in which they run, after the process, its threads and its files. */
void sampling_decode(struct decoder *decoder); /* stacks, samples, the timeline */
void async_decode(struct decoder *decoder);
void gpu_decode(struct decoder *decoder);
void counters_decode(struct decoder *decoder);
void coverage_decode(struct decoder *decoder); /* a gap where the kernel counted much more */
void nodes_decode(struct decoder *decoder);    /* CPU time and I/O by NUMA node */

/* The stack of a call in flight, or 0. */
ais_id sampling_call_stack(struct decoder *decoder, const struct rprof_writer *writer);
