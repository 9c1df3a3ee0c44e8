/* The owner of a segment: what it ran, how it ended, its children, and what was not measured. */
#pragma once

#include <stddef.h>

#include "rprof/rank.h"
#include "rprof/segment.h"

/*
 * A launcher holds an OFD write lock on DIR/rprof-run.ID (16 hex digits) for as long as it collects
 * segments. An agent that cannot make its segment leaves the empty file DIR/rprof-run.ID.PID.ERRNO.
 */
#define RPROF_RUN_PREFIX "rprof-run."

/*
 * An attached reader holds an OFD write lock on byte SLOT of DIR/rprof-watch.UID. Each of that
 * user's processes, as it exits, gives it a link to its segment: DIR/rprof-watch.UID.SLOT.PID.TIME.
 */
#define RPROF_WATCH_PREFIX "rprof-watch."

enum {
    RPROF_WATCH_SLOTS = 16,
};

/* What the kernel has counted for the process since it began. */
struct rprof_usage {
    uint64_t time_ns; /* when this was read */
    uint64_t user_ns;
    uint64_t system_ns;
    uint64_t resident_bytes;      /* 0 if unknown */
    uint64_t peak_resident_bytes; /* 0 if unknown */
    uint64_t minor_faults;
    uint64_t major_faults;
    uint64_t voluntary_switches;
    uint64_t involuntary_switches;
    uint64_t storage_read_bytes;
    uint64_t storage_write_bytes;
    /* rchar and wchar of /proc/PID/io, without any children, plus one; 0 if unknown. */
    uint64_t syscall_read_bytes;
    uint64_t syscall_write_bytes;
};

enum rprof_process_state {
    RPROF_RUNNING = 1,
    RPROF_EXECUTING = 2, /* between an exec and the next image's agent, if that ever starts */
    RPROF_EXITED = 3,
};

/* The one record of the first chunk. Counters. */
struct rprof_process {
    uint32_t state;
    int32_t exit_code;
    rprof_ref image;    /* the latest */
    uint32_t collected; /* bit N is set by the launcher of run_ids[N] once it has the last data */
    uint64_t start_ns;
    uint64_t end_ns;
    uint32_t uid;
    uint32_t loading_us;      /* the CPU time that its images took until the agent ran in them */
    struct rprof_usage usage; /* the latest known */
    uint64_t own_read_bytes;  /* of /proc, by the agent, as of its last large read */
};

/* Why a program runs without the agent. */
enum rprof_obstacle {
    RPROF_NO_OBSTACLE,
    RPROF_STATIC_PROGRAM,
    RPROF_PRIVILEGED_PROGRAM, /* setuid, setgid or with file capabilities */
    RPROF_FOREIGN_PROGRAM,    /* 32-bit, or for another processor */
    RPROF_OTHER_LIBC,
    RPROF_AGENT_UNREACHABLE, /* after chroot, or under another user */
    RPROF_CHILDREN_EXCLUDED,
    RPROF_VFORK_WITHOUT_EXEC,
    RPROF_INHERITED_FILTER, /* of seccomp; only a launcher finds this, so no segment holds it */
};

/* A program that the process ran. Write-once. */
struct rprof_image {
    uint64_t start_ns;
    rprof_ref executable;
    rprof_ref arguments; /* argument_count strings, one after another */
    uint32_t argument_count;
    uint16_t obstacle; /* if not 0, the image before this one wrote the record */
    uint16_t arguments_cut;
    struct rprof_rank rank; /* in the environment that it was started with */
};

enum rprof_child_event {
    RPROF_CHILD_STARTED = 1,
    RPROF_CHILD_REAPED = 2,
};

/* What the owner saw of a child, which may have had no agent or no time to say so. Write-once. */
struct rprof_child {
    uint64_t time_ns;
    uint32_t pid;
    uint16_t event;
    uint16_t obstacle;
    int32_t wait_status;
    rprof_ref executable;
};

/* Something that was not measured. `count` is a counter, the rest is write-once. */
struct rprof_gap {
    rprof_ref id;      /* stable and documented, such as "segment-full" */
    rprof_ref message; /* the cause and the remedy */
    uint64_t count;
};

_Static_assert(offsetof(struct rprof_usage, syscall_read_bytes) == 88, "see docs/segment.md");
_Static_assert(offsetof(struct rprof_process, start_ns) == 16, "see docs/segment.md");
_Static_assert(offsetof(struct rprof_process, usage) == 40, "see docs/segment.md");
_Static_assert(sizeof(struct rprof_process) == 152, "see docs/segment.md");
_Static_assert(offsetof(struct rprof_image, obstacle) == 20, "see docs/segment.md");
_Static_assert(sizeof(struct rprof_image) == 32, "see docs/segment.md");
_Static_assert(offsetof(struct rprof_child, wait_status) == 16, "see docs/segment.md");
_Static_assert(sizeof(struct rprof_child) == 24, "see docs/segment.md");
_Static_assert(sizeof(struct rprof_gap) == 16, "see docs/segment.md");
