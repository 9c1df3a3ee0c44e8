/* Files, and the calls made on them. */
#pragma once

#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#include "rprof/buckets.h"
#include "rprof/segment.h"

enum rprof_op {
    RPROF_OP_NONE,
    RPROF_OP_READ,
    RPROF_OP_WRITE,
    RPROF_OP_OPEN,
    RPROF_OP_CLOSE,
    RPROF_OP_STAT,
    RPROF_OP_SEEK,
    RPROF_OP_SYNC,
    RPROF_OP_LIST,
    RPROF_OP_RENAME,
    RPROF_OP_UNLINK,
    RPROF_OP_WAIT, /* for asynchronous requests; on no file */
    RPROF_OPS
};

enum rprof_interface {
    RPROF_VIA_POSIX,
    RPROF_VIA_STDIO,
    RPROF_VIA_COPY, /* copy_file_range, sendfile, splice: each end is given half of the time */
    /* The time of these three is the requests' latency, for which no thread need have waited. */
    RPROF_VIA_IO_URING,
    RPROF_VIA_LIBAIO,
    RPROF_VIA_POSIX_AIO,
    RPROF_VIA_GPU_DIRECT,
    RPROF_VIA_GPU_DIRECT_ASYNC, /* latency again */
    RPROF_INTERFACES
};

enum rprof_kind {
    RPROF_KIND_UNKNOWN, /* only ever named, as by a failed open */
    RPROF_KIND_FILE,
    RPROF_KIND_BLOCK,
    RPROF_KIND_DIRECTORY,
    RPROF_KIND_PIPE,
    RPROF_KIND_SOCKET,
    RPROF_KIND_TERMINAL,
    RPROF_KIND_DEVICE, /* any other character device */
    RPROF_KIND_OTHER,  /* eventfd, timerfd and the like */
    RPROF_KINDS
};

enum rprof_file_flags {
    RPROF_FILE_DIRECT = 1 << 0,      /* was open with O_DIRECT */
    RPROF_FILE_SYNCHRONOUS = 1 << 1, /* was open with O_SYNC or O_DSYNC */
    RPROF_FILE_FOLDED = 1 << 2,      /* stands for the files under `path` that found no room */
    RPROF_FILE_ESTIMATED = 1 << 3,   /* some of its bytes are a guess, or may be another file's */
};

/* `path` is write-once, the rest are counters. Several records may have the same path. */
struct rprof_file {
    rprof_ref path;
    uint8_t kind;
    uint8_t flags;
    uint16_t has_end; /* 1 if `device` is instead a socket's peer, or a pipe's inode */
    uint32_t device;  /* major << 20 | minor; 0 if unknown */
    uint32_t path_hash;
    uint64_t size; /* the largest seen, plus one; 0 if unknown */
};

/*
 * One writer's calls of one sort on one file. Seqlocked. Failed calls have cells of their own, one
 * for each errno. A call that moves no data needs only a short cell, which ends before `bytes`.
 */
struct rprof_cell {
    uint32_t sequence;
    rprof_ref file;
    uint8_t op;
    uint8_t interface;
    uint16_t error;
    rprof_ref next; /* the writer's own index */
    uint64_t ops;
    uint64_t time_ns;

    uint64_t bytes;
    uint64_t sequential; /* calls that began where the last one on that descriptor ended */
    uint64_t unaligned;  /* calls whose offset or length is no multiple of RPROF_ALIGNMENT */
    rprof_ref histogram; /* its own, once it is busy */
    rprof_ref footprint; /* or RPROF_ONE_PASS; 0 if its offsets are not known */
};

enum {
    RPROF_SHORT_CELL_BYTES = 32,
    RPROF_ALIGNMENT = 4096,
    RPROF_ONE_PASS = 1, /* the calls covered the file's first `bytes`, in order */
    RPROF_EXTENTS = 32,
};

/* The parts of the file that a cell's calls have touched. Its words each stand alone. */
struct rprof_footprint {
    uint64_t skips;    /* calls that began beyond the end of the one before */
    uint64_t position; /* that end */
    uint32_t count;
    uint16_t scattered; /* 1 if they were too many, and one extent spans them all */
    uint16_t latest;    /* the writer's own index */
    struct rprof_extent {
        uint64_t start;
        uint64_t end;
    } extents[RPROF_EXTENTS]; /* apart from one another, in no order */
};

/* Counters. Each successful read, write and sync is in exactly one histogram of its writer. */
struct rprof_histogram {
    rprof_ref file; /* 0 for all of this kind that have none of their own */
    uint8_t op;
    uint8_t kind;
    uint16_t reserved;
    uint64_t size[RPROF_SIZE_BUCKETS];
    uint64_t latency[RPROF_LATENCY_BUCKETS];
};

/* Counters, shared by all threads, for calls that found no room for a cell. */
struct rprof_overflow {
    uint8_t op;
    uint8_t kind;
    uint16_t reserved[3];
    uint64_t ops;
    uint64_t bytes;
    uint64_t errors;
    uint64_t time_ns;
};

/* A writer's mappings of one file with one protection. Counters. */
struct rprof_mapping {
    rprof_ref file;
    uint16_t protection; /* PROT_READ, PROT_WRITE, PROT_EXEC */
    uint16_t shared;
    uint64_t count;
    uint64_t bytes;

    /* Any thread adds to these. */
    uint64_t touched_bytes;  /* that had pages behind them when they were unmapped */
    uint64_t examined_bytes; /* the length in which pages were counted for that */
    uint64_t storage_bytes;
    uint64_t fault_ns;
    uint32_t faults_sampled; /* 1 if those two mean anything */
    uint32_t reserved;
};

/* What shm_open gives is memory, not storage: a loader maps one for every batch. */
static inline bool rprof_is_shared_memory(const char *path, const struct rprof_mapping *mapping)
{
    static const char folder[] = "/dev/shm/";

    /* So is a segment, which a nested ais-stats reads. */
    if (mapping->shared && strstr(path, "/" RPROF_FILE_PREFIX))
        return true;
    return mapping->shared && mapping->protection & PROT_WRITE &&
           strncmp(path, folder, strlen(folder)) == 0 && !strchr(path + strlen(folder), '/');
}
