/* Memory: which line holds it, what the kernel counts, and which limit applies. */
#ifndef AIS_STATS_MEMORY_H
#define AIS_STATS_MEMORY_H

#include <ais-stats/profile.h>

enum {
    AIS_MEMORY = AIS_MEMORY_TABLES, /* struct ais_memory */
    AIS_MEMORY_POINTS,              /* struct ais_memory_point */
    AIS_MEMORY_LINES = 45,          /* struct ais_memory_line */
};

/* A process's resident memory by the kernel's count, at one look. */
struct ais_resident {
    uint64_t anonymous_bytes;
    uint64_t file_bytes;
    uint64_t shared_bytes;  /* in shared mappings and tmpfs files */
    uint64_t swapped_bytes; /* anonymous, and not resident */
};

/*
 * Why the heap is not the resident size: that is the heap, less the untouched and the swapped, plus
 * the rest. All are 0 if either side is unknown.
 */
struct ais_balance {
    bool at_peak; /* else at the snapshot, or at the end */
    uint64_t resident_bytes;
    uint64_t heap_bytes;
    uint64_t untouched_bytes;
    uint64_t swapped_bytes;
    uint64_t file_bytes;
    uint64_t shared_bytes; /* other than the heap's own */
    uint64_t freed_bytes;  /* and kept by the allocator */
    uint64_t other_bytes;  /* stacks, static data, overhead, and allocators that cannot be seen */
};

/* One process. Any number may be AIS_UNKNOWN. */
struct ais_memory {
    ais_id process;

    /* Estimated from the sampled heap. */
    uint64_t live_bytes;      /* at the snapshot, or at its end */
    uint64_t peak_bytes;      /* the most that was live */
    uint64_t peak_ns;         /* when that was */
    uint64_t allocated_bytes; /* by the process itself */
    uint64_t inherited_bytes; /* of live_bytes: allocated before the fork, and on no stack here */
    uint64_t shared_bytes;    /* of live_bytes: in anonymous shared mappings */
    uint64_t peak_shared_bytes;
    bool own_allocator; /* it has one whose blocks cannot be seen */

    /* Seen in /proc. */
    struct ais_resident latest;
    struct ais_resident largest;
    uint64_t private_bytes;   /* anonymous, and shared with no other process */
    uint64_t copied_bytes;    /* of those: inherited pages that it has written to */
    uint64_t tree_peak_bytes; /* in a run's first process: of all at once, shared pages once */

    /* The limit that it is nearest to, or that killed it. */
    const char *limit; /* a cgroup's path, "machine", or "" if that is unknown */
    uint64_t limit_bytes;
    uint64_t room_bytes; /* left under it at the last look, if the page cache gives way */
    bool oom_killed;

    struct ais_balance balance; /* set when the profile is sealed */
};

/* With a stack, what that stack held at an instant. Without one, what the kernel counted. */
struct ais_memory_point {
    ais_id process;
    ais_id stack;
    uint64_t time_ns;
    ais_id location; /* the stack's line, set when the profile is sealed */
    uint64_t live_bytes;
    uint64_t anonymous_bytes; /* resident or swapped */
    uint64_t copied_bytes;
};

/* A line that holds much of a process's heap. They are made when the profile is sealed. */
struct ais_memory_line {
    ais_id process;
    ais_id location;
    ais_id stack;  /* the one through it that holds most */
    ais_id caller; /* the user's line that led to nearly all of it, or 0 */
    bool is_part;  /* the line has a row for each of its main callers, as xmalloc() would */
    bool is_mostly_untouched; /* it has over twice what the whole process has resident */
    bool is_by_arena;         /* it is mostly Python's arenas, which other lines may have filled */
    uint64_t live_bytes;
    uint64_t peak_bytes; /* when the process's heap was largest */
    uint64_t allocated_bytes;
    int64_t growth_bytes;     /* from the profile's start */
    int64_t bytes_per_second; /* over its later half */
};

#endif
