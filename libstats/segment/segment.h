/* Opening someone else's segment, and copying it consistently. Nothing in it is trusted. */
#pragma once

#include <ais-stats/base.h>

#include <sys/stat.h>

#include "rprof/segment.h"

struct segment;
struct snapshot;

/*
 * Follows no symlink, never blocks, and checks the header. The segment stays readable if it is
 * unlinked. AIS_TIMED_OUT means that it has no magic yet: its owner may still be making it.
 */
enum ais_status segment_open(int directory_fd, const char *path, struct segment **segment);
void segment_close(struct segment *segment);

/* As of the opening or the latest snapshot. */
const struct rprof_header *segment_header(const struct segment *segment);
/* Read-only. */
int segment_fd(const struct segment *segment);
const char *segment_path(const struct segment *segment);
const struct stat *segment_stat(const struct segment *segment);

/* Whether the owner's lock is held. It is also free for a moment during an exec. */
bool segment_is_locked(const struct segment *segment);

/* Where the process record is; and one of enum rprof_process_state. 0 if the segment is damaged. */
off_t segment_process_offset(struct segment *segment);
uint32_t segment_state(struct segment *segment);

/* Whether the owner has exited and written its last. From then on, reading costs less. */
bool segment_is_final(struct segment *segment);

/*
 * Calls `read` on the live mapping, of which `bytes` are in use, and returns its status; or
 * AIS_DAMAGED, from the midst of it, if the file is truncated meanwhile.
 */
typedef enum ais_status segment_reader(const char *base, size_t bytes, void *context);
enum ais_status segment_read_live(struct segment *segment, segment_reader *read, void *context);

/* A place to note that no chunk of the type lies before an offset. It keeps one type's note. */
rprof_ref *segment_search_start(struct segment *segment, unsigned type);

/* Takes a large segment's pages out of the reader's resident set, until the next read. */
void segment_rest(struct segment *segment);

/* Never waits for a writer. */
enum ais_status snapshot_take(struct segment *segment, struct snapshot **snapshot);
/* The same with the records of one type alone, and nothing that they refer to. */
enum ais_status snapshot_take_only(struct segment *segment, unsigned type,
                                   struct snapshot **snapshot);
void snapshot_free(struct snapshot *snapshot);

const struct rprof_header *snapshot_header(const struct snapshot *snapshot);

/* Who owns the file, which is the one thing about it that cannot be forged. */
uid_t snapshot_uid(const struct snapshot *snapshot);
gid_t snapshot_gid(const struct snapshot *snapshot);

/* When it was taken, on the reader's CLOCK_REALTIME. */
uint64_t snapshot_time(const struct snapshot *snapshot);

/* The same on the segment's clock. */
uint64_t snapshot_monotonic_time(const struct snapshot *snapshot);

/* One of the segment's instants as time since the epoch. */
uint64_t snapshot_instant(const struct snapshot *snapshot, uint64_t monotonic_ns);

/*
 * Walks the records of one type, in the order of their offsets. Whatever they refer to is there
 * too.
 *
 *     struct rprof_gap gap;
 *     for (struct cursor at = {0}; snapshot_next(snapshot, RPROF_GAPS, &at, &gap, sizeof(gap));)
 */
struct cursor {
    rprof_ref ref;    /* of the record just read */
    rprof_ref writer; /* of its chunk */
    uint32_t chunk;
    uint32_t index;
};

bool snapshot_next(const struct snapshot *snapshot, unsigned type, struct cursor *cursor,
                   void *record, size_t bytes);

/* False, with `record` zeroed, unless `ref` is a record of that type. */
bool snapshot_get(const struct snapshot *snapshot, unsigned type, rprof_ref ref, void *record,
                  size_t bytes);

/* "" unless `ref` is a string. */
const char *snapshot_text(const struct snapshot *snapshot, rprof_ref ref);

/* `bytes` raw bytes of the copy, or NULL if they lie outside it. */
const void *snapshot_bytes(const struct snapshot *snapshot, rprof_ref ref, size_t bytes);
