/* The limits on a process's memory, and the kernel's counts of what it killed for them. */
#pragma once

#include <ais-stats/rows.h>

/* A cgroup, or the machine. */
struct memory_limit {
    const char *folder; /* NULL for the machine */
    const char *name;   /* the cgroup's path */
    uint64_t bytes;     /* AIS_UNKNOWN if it has none */
    uint64_t room_bytes;
    uint64_t hits; /* how often it was in the way */
    uint64_t hit_ns;
};

/* The count of a cgroup's kills, or of the machine's. */
struct kill_count {
    uint64_t all; /* AIS_UNKNOWN if it cannot be read */
    uint64_t recent;
};

struct memory_cgroup {
    struct memory_cgroup *next;
    char *membership;
    unsigned users;
    bool is_v1;
    bool hides_outer; /* there are cgroups above those in sight, as in a container */
    struct kill_count kills;
    unsigned depth;
    struct memory_limit levels[]; /* its own, then those above */
};

/* Starts zeroed, but for the two folders. */
struct memory_limits {
    const char *proc;
    const char *mounts;
    struct memory_limit machine;
    struct kill_count kills;
    bool has_counted;
    struct memory_cgroup *cgroups;
};

/* By the text of /proc/PID/cgroup; NULL if no cgroup in sight counts its memory. Release it. */
struct memory_cgroup *memory_cgroup_acquire(struct memory_limits *limits, char *memberships);
void memory_cgroup_release(struct memory_limits *limits, struct memory_cgroup *cgroup);

/* Reads each limit, and the room under it. */
void memory_limits_read(struct memory_limits *limits);

/* Sets each count of kills, whose `recent` are those since the last call. True if there are any. */
bool memory_limits_count_kills(struct memory_limits *limits);

/* The limit with least room, or NULL. `cgroup` may be NULL. */
const struct memory_limit *memory_limit_nearest(const struct memory_limits *limits,
                                                const struct memory_cgroup *cgroup);

/* The one that a process in the cgroup has just been killed for; NULL if it is out of sight. */
const struct memory_limit *memory_limit_enforced(const struct memory_limits *limits,
                                                 const struct memory_cgroup *cgroup);
