/*
 * The frame of a segment: a header, then append-only chunks of records. docs/segment.md describes
 * every byte.
 *
 * A record is kept consistent in one of three ways:
 *   write-once  complete before its chunk's count, or any reference to it, is published;
 *   counters    aligned words that each stand alone, stored or added to atomically;
 *   seqlocked   changed only by the writer that owns its chunk: see seqlock.h.
 * Times are nanoseconds; instants are on CLOCK_MONOTONIC, less any time namespace's offset.
 */
#pragma once

#include <stdint.h>

#define RPROF_MAGIC "RPROFSEG"
#define RPROF_FILE_PREFIX "rprof." /* rprof.PID, or rprof.PID.SUFFIX if that name is taken */
#define RPROF_DEFAULT_DIR "/dev/shm"

enum {
    RPROF_MAJOR = 1,
    RPROF_MINOR = 2,
    RPROF_MINOR_WITH_WAITS = 1,
    RPROF_BYTE_ORDER = 0x01020304,
    RPROF_CHUNK_ALIGNMENT = 64,
    RPROF_DEFAULT_CAP = 64 << 20,
    RPROF_MAX_CAP = 1 << 30,
    RPROF_MAX_RUNS = 4,
};

/* A record's offset from the start of the segment; 0 is none. */
typedef uint32_t rprof_ref;

/* The bytes of the file on which OFD locks are taken. */
enum rprof_lock {
    RPROF_LOCK_OWNER = 0,
    RPROF_LOCK_SAMPLING = 64, /* this byte and those above belong to the sampling service */
};

/* Tells a process from every other, across reboots, PID namespaces and reused pids. */
struct rprof_identity {
    uint8_t boot_id[16];
    uint64_t pid_namespace;  /* the inode of /proc/PID/ns/pid; 0 if unknown */
    uint64_t start_ticks;    /* field 22 of /proc/PID/stat; 0 if unknown */
    uint32_t pid;            /* as the process itself sees it */
    uint32_t start_is_rough; /* start_ticks may be one off: see clock_offsets.h */
};

struct rprof_header {
    char magic[8]; /* stored last: without it the segment is not complete */
    uint16_t major;
    uint16_t minor;
    uint32_t byte_order;
    uint32_t header_bytes; /* where the first chunk starts */
    uint32_t cap_bytes;
    uint64_t used_bytes; /* where the last chunk ends */
    uint64_t monotonic_ns;
    uint64_t realtime_ns; /* the same instant, when the segment was made */
    struct rprof_identity owner;
    struct rprof_identity parent;
    uint64_t run_ids[RPROF_MAX_RUNS]; /* the launches around the owner, innermost first; 0 pads */
    char host[96];
};

enum rprof_chunk_type {
    RPROF_PADDING = 1,
    RPROF_TEXT = 2, /* NUL-terminated strings, stride 1 */
    RPROF_WRITERS = 3,
    RPROF_METRICS = 4, /* metrics.h */

    RPROF_PROCESS = 16, /* process.h */
    RPROF_IMAGES = 17,
    RPROF_CHILDREN = 18,
    RPROF_GAPS = 19,

    RPROF_FILES = 32, /* io.h */
    RPROF_CELLS = 33,
    RPROF_SHORT_CELLS = 34,
    RPROF_HISTOGRAMS = 35,
    RPROF_OVERFLOW = 36,
    RPROF_MAPPINGS = 37,
    RPROF_FOOTPRINTS = 38,
    RPROF_PEERS = 39, /* peers.h */

    /* The headers of these parts name the types in their ranges. */
    RPROF_WAIT_TYPES = 40,     /* waits.h */
    RPROF_CODE_TYPES = 48,     /* code.h */
    RPROF_SAMPLING_TYPES = 64, /* sampling.h, memory.h */
    RPROF_ASYNC_TYPES = 80,    /* async.h */
    RPROF_GPU_TYPES = 96,      /* gpu.h */
    RPROF_COUNTER_TYPES = 112, /* counters.h */
    RPROF_LOG_TYPES = 120,     /* log.h */
    RPROF_TYPE_LIMIT = 128,
};

enum rprof_chunk_flags {
    RPROF_SEQLOCKED = 1 << 0,
};

/* The first four fields are claimed together, by one compare-and-swap. */
struct rprof_chunk {
    uint32_t bytes; /* of the whole chunk, a multiple of RPROF_CHUNK_ALIGNMENT */
    uint16_t type;
    uint8_t flags;
    uint8_t first;   /* where the records start, from the start of the chunk */
    uint32_t stride; /* fields past it read as zero; fields that a reader does not know, it skips */
    uint32_t count;  /* records published so far; the other fields are valid once this is not 0 */
    rprof_ref writer; /* who appends here; 0 if the chunk is the whole process's */
    uint32_t reserved;
};

enum {
    RPROF_UNDO_BYTES = 128, /* and so the most that a seqlocked record may hold */
};

enum rprof_writer_state {
    RPROF_WRITER_ACTIVE = 1,
    RPROF_WRITER_FREE = 2,   /* its thread ended; the next one takes over, counts intact */
    RPROF_WRITER_NESTED = 3, /* serves signal handlers that interrupt the writer `outer` */
};

/* One thread's slot. All but `undo` are counters. */
struct rprof_writer {
    /* The call that the thread is in. The fields hold together while call_start_ns is unchanged. */
    uint64_t call_start_ns; /* 0 between calls */
    rprof_ref call_file;
    uint8_t call_op;        /* 0 in a wait, whose `call_file` may be an object */
    uint8_t call_interface; /* in a wait, its cause */
    uint16_t reserved;
    uint64_t call_pc;     /* where the wrapper returns to */
    rprof_ref call_stack; /* the innermost frame, if the stack was taken */
    uint32_t state;

    uint32_t tid;
    uint32_t threads; /* how many have had this slot */
    rprof_ref outer;
    rprof_ref image;
    uint64_t since_ns;   /* when the present thread took the slot */
    uint64_t earlier_ns; /* the lifetimes of the threads that have left it */
    uint64_t cpu_ns;     /* of all its threads, as last seen */
    char name[16];
    rprof_ref latest_stack; /* of the present thread's latest CPU sample */
    uint32_t spare[7];
    uint64_t call_holder; /* in a wait: see rprof_holder() */

    uint64_t undo[RPROF_UNDO_BYTES / 8];
};

_Static_assert(sizeof(struct rprof_header) == 256, "the header is frozen");
_Static_assert(sizeof(struct rprof_chunk) == 24, "the chunk header is frozen");
_Static_assert(sizeof(struct rprof_writer) == 256, "see docs/segment.md");
