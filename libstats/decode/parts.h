/* The steps of decode_snapshot() that stand in this folder. */
#pragma once

#include "decode/decode.h"

/* Files of one directory tend to come together. */
struct latest_mount {
    const char *directory;
    size_t length;
    uint32_t device;
    ais_id row;
};

enum ais_status decode_process(struct decoder *decoder);
void decode_threads(struct decoder *decoder);
void decode_io(struct decoder *decoder);
void decode_peers(struct decoder *decoder);
void decode_mappings(struct decoder *decoder);
void decode_holds(struct decoder *decoder);
void decode_heap(struct decoder *decoder);
void decode_calls(struct decoder *decoder);
void decode_waits(struct decoder *decoder);
void decode_causes(struct decoder *decoder);

/*
 * If a sample lies in a library's wait, gives its key that cause, and moves its weight there among
 * its thread's causes. One that was computing gets the same `wait_ns`.
 */
void causes_relabel(struct decoder *decoder, rprof_ref writer, struct ais_sample *key,
                    unsigned kind, uint64_t weight);

/* Whether the agent was recent enough to record waits. */
bool decode_has_causes(const struct decoder *decoder);

/*
 * What no sample covers of each of `count` times. By chance the samples of one may exceed it, so
 * the others share what is missing in all.
 */
void share_unsampled(const uint64_t *times_ns, const uint64_t *sampled_ns, uint64_t *missing_ns,
                     unsigned count);

void decode_log(struct decoder *decoder); /* after the samples and the holds */

/* Tells the log which row one kind of a sample record's weights went to. */
void log_note_sample(const struct decoder *decoder, const struct cursor *sample, unsigned kind,
                     ais_id row);

/* Logs the time that was added to a row for a call or wait that has not ended. */
void log_add_in_flight(struct decoder *decoder, rprof_ref writer, unsigned kind, ais_id row,
                       uint64_t time_ns);

/* The name of the object at `ref`, or "". */
const char *decode_object(const struct decoder *decoder, rprof_ref ref);

/* The thread that holds what the writer's thread waits for, or -1. */
int32_t decode_holder(const struct decoder *decoder, const struct rprof_writer *waiter);

/* The variable at that address of one of the snapshot's origins, such as "cache+0x40"; or NULL. */
const char *decode_variable(const struct decoder *decoder, rprof_ref ref, uint64_t address);

/* For the record of a socket or a pipe: its peer's address, or "pipe INODE". */
const char *decode_other_end(const struct decoder *decoder, rprof_ref file);

/* Adds reads and writes to the peer of a file record, if it has one. */
void decode_peer_transfer(const struct decoder *decoder, rprof_ref file,
                          const struct ais_transfer *transfer, bool waited);

/* Says in the sample of a call or wait that has not ended whose it is, and whether it ever will. */
void sampling_mark_in_flight(const struct decoder *decoder, rprof_ref writer,
                             struct ais_sample *key);

/* The row of a file record, or 0 if `ref` is none. */
ais_id decode_file(const struct decoder *decoder, rprof_ref ref);

/* The latest image's arguments, quoted as for a shell. The caller frees it. NULL without memory. */
char *decode_command(const struct snapshot *snapshot, const struct rprof_image *image);

/* The same for `bytes` bytes of arguments, each of which ends in a NUL. */
char *quote_command(const char *words, size_t bytes);

/* Adds the time that a thread spent in calls to its row and its process's. `thread` may be 0. */
void decode_wait(struct decoder *decoder, ais_id thread, unsigned op, unsigned kind,
                 uint64_t time_ns);

static inline uint64_t time_between(uint64_t start_ns, uint64_t end_ns)
{
    return end_ns > start_ns ? end_ns - start_ns : 0;
}

/* Adds a record's buckets to a row's histogram. */
void decode_buckets(struct ais_profile *profile, struct ais_histogram *histogram,
                    const uint64_t *counts, unsigned buckets);
