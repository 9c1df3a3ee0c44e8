/* What the I/O probes keep for each thread and for each writer. */
#pragma once

#include <limits.h>

#include "calls/call.h"
#include "platform/clock.h"

enum {
    IO_LANES = 16, /* half for reads, half for writes */
};

struct lane_source {
    uint32_t generation;
    rprof_ref file;
};

/* What a read or a write on one descriptor needs: see lane.h. */
struct lane {
    int fd;
    bool returns_by_jump;
    uint16_t earlier_ops; /* the cell's when the lease began, modulo 2^16 */
    const struct descriptor *entry;
    uint64_t stamp;
    struct lane_source source;
    struct clock_lease lease; /* run out in an empty lane */
    struct rprof_writer *slot;
    struct writer *writer;
    struct rprof_cell *cell;
    struct rprof_histogram *histogram;
    uint64_t *stream;
    uint64_t stream_origin; /* the stream_word() of offset 0 */
    uint64_t bytes;         /* of the last call, or 0 */
    uint64_t *size_counter; /* the bucket of `bytes` */
};

struct io_thread {
    uintptr_t call;     /* the address of the innermost io_call, which is never followed; or 0 */
    struct lane *lanes; /* its writer's; NULL sends the next calls the general way */
    /* Allowances for system calls that only make sure: see token_bucket.h. */
    uint64_t verify_due_ns;
    uint64_t examine_due_ns;
    uint64_t path_due_ns;
    /* The page that held the last path, and mapping_changes when it could be read. */
    uintptr_t path_page;
    uint64_t path_page_changes;
    const struct descriptor *claim;
    struct io_claimed claimed;
};

extern INTERNAL __thread struct io_thread this_io;

enum {
    IO_STREAMS = 1024,
    IO_DIRECTORIES = 2048,
};

/* A directory in which the last file to be examined was a regular one. */
struct plain_directory {
    uint32_t hash;
    uint32_t device;
};

struct known_cwd {
    uint64_t checked_ns;
    bool used_unchecked; /* since then */
    size_t length;
    char path[PATH_MAX];
};

struct io_part {
    struct lane lanes[IO_LANES]; /* in one page with the first streams */
    /* By descriptor, the stream_word() of the end of the writer's last positioned call on it. */
    uint64_t streams[IO_STREAMS];
    struct index peers;
    uint32_t pipes; /* that have been told apart */
    char path[PATH_MAX];
    struct known_cwd cwd;
    struct plain_directory directories[IO_DIRECTORIES];
};

/* `writer` is held, or NULL. */
ALWAYS_INLINE struct io_part *io_part(struct writer *writer)
{
    return likely(writer) ? writer_part(writer, PART_IO, sizeof(struct io_part)) : NULL;
}

ALWAYS_INLINE void io_leave(struct writer *writer)
{
    if (likely(writer))
        writer_leave(writer);
}
